#pragma once

#include "model/family.hpp"

namespace kan {

/// A stored model that answers from any number of threads at once, in bounded memory.
class Predictor {
 public:
  /// api::open makes one from a file. Throws InputError.
  Predictor(StoredModel model, Path origin, const Family& family, Settings settings);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  /// Without its tensors.
  [[nodiscard]] const StoredModel& model() const { return model_; }
  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] int task_index(const std::string& name) const {
    return model_.task_index(name, origin_);
  }
  /// As it is shown. Also for general_task.
  [[nodiscard]] const TaskRecord& task(Target target) const;

  [[nodiscard]] const std::vector<TaskRecord>& tasks() const { return shown_; }

  /// Throws InputError, with the remedy, if the model cannot answer such a question.
  void require(const Question& question) const;

  /// Why a text would get no label, or null if it gets one.
  [[nodiscard]] const char* obstacle_in(Target task, std::string_view text) const;
  /// The code of a text's language, if it is foreign to the model's encoder.
  [[nodiscard]] std::string language_of(std::string_view text) const {
    return answerer_->language_of(text);
  }

  [[nodiscard]] std::size_t tokens_in_a_batch() const { return answerer_->tokens_in_a_batch(); }

  /// The caller does the work, and the model's own threads help unless they are helping another.
  [[nodiscard]] std::vector<Answer> answer(const Question& question,
                                           std::span<const std::string> texts,
                                           std::span<const std::string> about = {}) const;
  /// Each text's aspects, with the classes of `aspect_judge(question.task)`.
  [[nodiscard]] std::vector<std::vector<Mention>> mentions(
      const Question& question, std::span<const std::string> texts) const;
  [[nodiscard]] const TaskRecord& aspect_judge(Target target) const;

 private:
  Path origin_;
  StoredModel model_;
  std::vector<TaskRecord> shown_;
  const Family& family_;
  Settings settings_;
  std::unique_ptr<const Answerer> answerer_;
};

}  // namespace kan
