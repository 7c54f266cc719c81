#include <algorithm>
#include <cmath>
#include <mutex>

#include "gru/family.hpp"
#include "gru/vectors/stored_vectors.hpp"
#include "gru/vectors/word_encoder.hpp"
#include "kernels/hardware.hpp"
#include "model/scores.hpp"
#include "tables/task_source.hpp"
#include "text/no_answer.hpp"
#include "text/tokenizer.hpp"

namespace kan {
namespace {

/// Where batches of near-equal bytes start, and the last one ends. There are enough for the
/// threads.
std::vector<std::size_t> batch_bounds(std::span<const std::string> texts, std::size_t threads) {
  // Some 28,000 tokens: many repeat within that, and a repeated word is projected once.
  constexpr std::size_t most_bytes = 128 << 10;
  constexpr std::size_t least_bytes = 1 << 10;
  constexpr std::size_t bytes_for_a_text = 16;
  std::size_t total = 0;
  for (const std::string& text : texts) total += text.size() + bytes_for_a_text;
  const std::size_t batches = (total / (most_bytes * threads) + 1) * threads;
  const std::size_t share = std::max(least_bytes, total / batches + 1);
  std::vector<std::size_t> bounds{0};
  for (std::size_t i = 0, bytes = 0; i < texts.size(); ++i) {
    const std::size_t before = std::exchange(bytes, bytes + texts[i].size() + bytes_for_a_text);
    if (bytes / share > before / share || i + 1 == texts.size()) bounds.push_back(i + 1);
  }
  return bounds;
}

class WordAnswerer final : public Answerer {
 public:
  WordAnswerer(const Opening& opening, const HardwareOptions& hardware, bool with_torch)
      : origin_(opening.origin),
        model_(opening.model),
        text_(text_options(model_.identity.id.method, opening.settings)),
        vectors_(vectors_of(model_, origin_, opening.settings.get<DataOptions>().vectors).vectors),
        instruction_set_(hardware.instruction_set()),
        helpers_(with_torch ? 1 : hardware.threads_alone()) {
    const std::string& method = model_.identity.id.method;
    State learner = std::exchange(opening.model.learner, {});
    classifier_ = blaming(origin_, [&] {
      if (with_torch)
        return make_torch_method(method, opening.settings, learner, vectors_->width());
      Weights weights{.tensors = learner.extract(tensors_group), .input = vectors_->width()};
      for (const TaskRecord& task : model_.identity.tasks)
        weights.classes.push_back(std::ssize(task.classes));
      const GruMethod& own = *find_gru_method(method);
      return own.classifier(weights, own.entry.recorded_settings(model_.identity, origin_));
    });
  }

  [[nodiscard]] std::size_t tokens_in_a_batch() const override { return 8192; }

  void require(const Question& question) const override {
    const auto refuse = [&](std::string_view what) {
      refuse_without_statistics(model_.identity, origin_, what);
    };
    if (question.explain) refuse(worded("`explain`"));
    if (question.aspects) refuse("finding aspects");
    if (question.about) refuse("an aspect's sentiment");
    if (question.task == general_task) refuse(worded("`general`"));
    if (question.task == routed_task) refuse(worded("`route` without `domains`"));
  }

  [[nodiscard]] std::vector<Answer> answer(const Question& question,
                                           std::span<const std::string> texts,
                                           std::span<const std::string> /*about*/) const override {
    std::vector<Answer> answers(texts.size());
    const std::vector<std::size_t> bounds = batch_bounds(texts, helpers_.size());
    helpers_.for_each_checked(static_cast<int>(bounds.size()) - 1, [&](int batch) {
      const std::size_t first = bounds[batch];
      const std::size_t count = bounds[batch + 1] - first;
      answer_batch(std::get<int>(question.task), texts.subspan(first, count), question.tokens,
                   std::span(answers).subspan(first, count));
    });
    return answers;
  }

  [[nodiscard]] const char* obstacle_in(Target /*task*/, std::string_view text) const override {
    if (has_plain_word(text)) return nullptr;
    WordEncoder encoder(*vectors_, text_);
    const auto is_known = [&](const std::string& token) {
      const EncodedText encoded = encoder.encode(token);
      return encoded.unknown < encoded.length && !is_no_answer(token);
    };
    return std::ranges::any_of(tokenize(text), is_known) ? nullptr : unreadable_warning;
  }

 private:
  void answer_batch(int task, std::span<const std::string> texts, bool with_tokens,
                    std::span<Answer> answers) const {
    std::unique_ptr<Workspace> workspace;
    if (const std::scoped_lock lock(idle_mutex_); idle_.empty()) {
      workspace = std::make_unique<Workspace>(instruction_set_);
    } else {
      workspace = std::move(idle_.back());
      idle_.pop_back();
    }
    WordEncoder encoder(*vectors_, text_);
    std::vector<Names> tokens(with_tokens ? texts.size() : 0);
    const Documents documents = encoder.encode_all(texts, {}, tokens);
    encoder.fill(workspace->table, &rows_);
    const Array<float> logits = blaming(origin_, [&] {
      Array<float> found = classifier_->logits(task, documents, *workspace);
      if (found.shape.at(1) != std::ssize(model_.identity.tasks.at(task).classes))
        throw InputError("a head does not fit its task's classes");
      if (!std::ranges::all_of(found.values, [](float value) { return std::isfinite(value); }))
        throw InputError("its answers are not finite");
      return found;
    });
    const double temperature = model_.latest_update(task).temperature;
    for (int i = 0; i < documents.size(); ++i) {
      answers[i] = {best_class(row_of(logits, i)), probabilities(row_of(logits, i), temperature),
                    with_tokens ? std::move(tokens[i]) : Names()};
      answers[i].task = task;
    }
    const std::scoped_lock lock(idle_mutex_);
    idle_.push_back(std::move(workspace));
  }

  Path origin_;
  const StoredModel& model_;

  TextOptions text_;
  std::unique_ptr<WordVectors> vectors_;
  std::unique_ptr<Classifier> classifier_;
  std::string instruction_set_;
  mutable RowCache rows_{*vectors_};
  mutable ThreadPool helpers_;
  mutable std::mutex idle_mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace

std::unique_ptr<Answerer> make_word_answerer(const Opening& opening) {
  const auto hardware = opening.settings.get<HardwareOptions>();
  const bool with_torch = needs_torch(hardware, hardware.gru);
  if (with_torch) make_torch_method.require();
  return std::make_unique<WordAnswerer>(opening, hardware, with_torch);
}

}  // namespace kan
