#pragma once

#include "infer/answerer.hpp"

namespace kan {

/// A stored model that answers from any number of threads at once, in bounded memory.
class Predictor {
 public:
  /// `vectors` and `encoder` may be empty unless they have moved. Throws InputError.
  Predictor(StoredModel model, const Path& origin, const Path& vectors,
            const HardwareOptions& hardware, const Backend& backend = {},
            const std::string& encoder = "", const AspectFiles& aspect_files = {});
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  /// Without its tensors.
  [[nodiscard]] const StoredModel& model() const { return model_; }
  [[nodiscard]] int task_index(const std::string& name) const {
    return model_.task_index(name, origin_);
  }
  /// Also for general_task.
  [[nodiscard]] const TaskRecord& task(int index) const;

  /// Throws InputError, with the remedy, if the model cannot answer such a question.
  void require(const Question& question) const { answerer_->require(question); }

  /// Why a text would get no label, or null if it gets one.
  [[nodiscard]] const char* obstacle_in(std::string_view text) const;

  /// The caller does the work, and the model's own threads help unless they are helping another.
  [[nodiscard]] std::vector<Answer> answer(const Question& question,
                                           std::span<const std::string> texts,
                                           std::span<const std::string> about = {}) const;
  [[nodiscard]] std::vector<Answer> answer(int task, std::span<const std::string> texts,
                                           bool with_tokens = false) const {
    return answer({task, with_tokens}, texts);
  }

  /// Each text's aspects, with the classes of `aspect_judge(task)`.
  [[nodiscard]] std::vector<std::vector<Mention>> mentions(int task,
                                                           std::span<const std::string> texts,
                                                           bool with_doubtful = true) const {
    require({.task = task, .aspects = true});
    return answerer_->mentions(task, texts, with_doubtful);
  }
  [[nodiscard]] const TaskRecord& aspect_judge(int index) const {
    return task(index >= 0 && task(index).of_aspects ? index : general_task);
  }

 private:
  Path origin_;
  StoredModel model_;
  std::unique_ptr<const Answerer> answerer_;
};

}  // namespace kan
