#include "kan/serve/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "kan/core/log.hpp"
#include "kan/neural/catalogue.hpp"

namespace kan {
namespace {

/// A method's own options say what its weights mean, so a newer config must not change them.
Settings settings_to_answer_with(const StoredModel& model, const Path& path,
                                 const Overrides& overrides) {
  Settings settings = settings_of(model, path, [&](Settings base) {
    base.assign("run.device=cpu");
    return overrides(std::move(base));
  });
  const Settings stored = settings_of(model, path, std::identity());
  for (const Option& option : find_method(model.identity.id.method).options) {
    const std::string value = stored.spelled(option.key);
    if (settings.spelled(option.key) == value) continue;
    log::warn("{} answers with {} = {}; only learn can change that", show(path), option.key, value);
    settings.load_toml(fmt::format("{} = {}", option.key, value), path);
  }
  return settings;
}

}  // namespace

Predictor::Predictor(const Path& path, const Overrides& overrides)
    : path_(path),
      model_(load_model(path)),
      settings_(settings_to_answer_with(model_, path, overrides)),
      vectors_(vectors_of(model_, path, settings_.path("data.vectors")).vectors),
      encoder_(std::make_unique<Encoder>(*vectors_, cut_for(settings_))),
      device_(choose_device(settings_, *alone_)) {
  encoder_->complete(table_);
  learner_ = make_learner(model_.identity.id.method, settings_, device_->open(table_, *alone_));
  try {
    learner_->load(std::exchange(model_.learner, {}));
  } catch (const InputError& error) {
    throw DamagedFile(path_, error.what());
  }
}

std::vector<Answer> Predictor::answer(int task, std::span<const std::string> texts,
                                      bool with_tokens) {
  // The vectors of the words met are kept for speed, up to a point.
  constexpr std::size_t most_words = 20'000;
  constexpr std::size_t most_bytes = 32 << 20;
  if (encoder_->words_met() > most_words || bytes_encoded_ > most_bytes) {
    encoder_ = std::make_unique<Encoder>(*vectors_, cut_for(settings_));
    table_.values.clear();
    bytes_encoded_ = 0;
  }
  std::vector<Answer> answers(texts.size());
  if (texts.empty()) return answers;
  Documents documents;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const EncodedText text = encoder_->encode(texts[i], with_tokens ? &answers[i].tokens : nullptr);
    documents.add(text.tokens, 0, text.words);
    bytes_encoded_ += texts[i].size();
  }
  const Array<float> scores = logits(task, documents);
  const double temperature = model_.lesson_of(task).temperature;
  for (int i = 0; i < documents.size(); ++i) {
    answers[i].label = best_class(row_of(scores, i));
    answers[i].probabilities = probabilities(row_of(scores, i), temperature);
  }
  return answers;
}

Predictor::Scored Predictor::score(int task, ReviewFile& file) {
  const Labels labels(model_.identity.tasks.at(task).classes, model_.lesson_of(task).stars, file);
  Scored scored{load_scoring_file(file, labels, *encoder_), {}};
  scored.logits = logits(task, scored.documents);
  return scored;
}

Array<float> Predictor::logits(int task, const Documents& documents) {
  encoder_->complete(table_);
  learner_->use_table(table_);
  try {
    Array<float> scores = learner_->predict(task, documents);
    if (scores.shape.at(1) != std::ssize(model_.identity.tasks.at(task).classes)) {
      throw InputError("a head does not fit its task's classes");
    }
    if (!std::ranges::all_of(scores.values, [](float value) { return std::isfinite(value); })) {
      throw InputError("its answers are not finite");
    }
    return scores;
  } catch (const InputError& error) {
    throw DamagedFile(path_, error.what());
  }
}

}  // namespace kan
