#include "clients/ready/languages.hpp"
#include <algorithm>
#include "base/log.hpp"
#include "clients/family.hpp"
#include "model/starter.hpp"

namespace kan {

namespace {

class TwoModelAnswerer final : public Answerer {
 public:
  TwoModelAnswerer(std::unique_ptr<Answerer> english, const Opening& opening)
      : english_(std::move(english)),
        tasks_(opening.model.identity.tasks),
        multilingual_(opening.settings) {}

  void require(const Question& question) const override { english_->require(question); }

  [[nodiscard]] const char* obstacle_in(Target task, std::string_view text) const override {
    if (!is_passed_on(task, text)) return english_->obstacle_in(task, text);
    const Predictor* const other = multilingual_.get();
    return other == nullptr ? no_multilingual_warning : other->obstacle_in(0, text);
  }

  [[nodiscard]] std::size_t tokens_in_a_batch() const override {
    return english_->tokens_in_a_batch();
  }

  [[nodiscard]] std::string language_of(std::string_view text) const override {
    return english_->language_of(text);
  }

  [[nodiscard]] std::vector<Answer> answer(const Question& question,
                                           std::span<const std::string> texts,
                                           std::span<const std::string> about) const override {
    struct Share {
      std::vector<std::size_t> places;
      Names texts, about;
    } own, passed_on;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      Share& share = is_passed_on(question.task, texts[i]) ? passed_on : own;
      share.places.push_back(i);
      share.texts.push_back(texts[i]);
      if (question.about) share.about.push_back(about[i]);
    }
    std::vector<Answer> answers(texts.size());
    for (std::size_t i = 0; Answer& found : english_->answer(question, own.texts, own.about))
      answers[own.places[i++]] = std::move(found);
    if (passed_on.places.empty()) return answers;
    Question theirs = question;
    theirs.task = question.task == general_task ? general_task : 0;
    theirs.aspects = false;
    for (std::size_t i = 0;
         Answer& found : multilingual_.get()->answer(theirs, passed_on.texts, passed_on.about)) {
      found.task = question.task;
      found.language = language_of(passed_on.texts[i]);
      answers[passed_on.places[i++]] = std::move(found);
    }
    return answers;
  }

  [[nodiscard]] std::vector<std::vector<Mention>> mentions(
      Target task, std::span<const std::string> texts) const override {
    return english_->mentions(task, texts);
  }

 private:
  [[nodiscard]] bool is_passed_on(Target task, std::string_view text) const {
    const int* const index = std::get_if<int>(&task);
    const bool is_ready = task == general_task || (index != nullptr && tasks_.at(*index).is_ready);
    return is_ready && !language_of(text).empty();
  }

  std::unique_ptr<const Answerer> english_;
  const std::vector<TaskRecord>& tasks_;
  MultilingualModel multilingual_;
};

}  // namespace

MultilingualModel::MultilingualModel(Settings settings) : settings_(std::move(settings)) {
  // These belong to the English encoder.
  for (const char* key : {"data.encoder", "data.aspect_heads"})
    settings_.set(key, "", multilingual_starter);
}

const Predictor* MultilingualModel::get() const {
  constexpr double seconds_between_tries = 600;
  const std::scoped_lock lock(mutex_);
  if (predictor_ || (failed_ && failed_->seconds() < seconds_between_tries))
    return predictor_.get();
  try {
    const Path file = starter_file("multilingual.h5");
    predictor_ =
        std::make_unique<Predictor>(load_model(file), file, *analytic_entry().family, settings_);
  } catch (const Error& error) {
    log::warn("texts that are not in English get no label: {}", error.what());
    failed_.emplace();
  }
  return predictor_.get();
}

std::unique_ptr<Answerer> with_other_languages(std::unique_ptr<Answerer> english,
                                               const Opening& opening) {
  if (std::ranges::none_of(opening.model.identity.tasks, &TaskRecord::is_ready)) return english;
  return std::make_unique<TwoModelAnswerer>(std::move(english), opening);
}

}  // namespace kan
