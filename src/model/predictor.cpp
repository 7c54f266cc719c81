#include "model/predictor.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "text/no_answer.hpp"

namespace kan {

Predictor::Predictor(StoredModel model, Path origin, const Family& family, Settings settings)
    : origin_(std::move(origin)),
      model_(std::move(model)),
      family_(family),
      settings_(std::move(settings)),
      answerer_(family.open({model_, origin_, settings_})) {}

const char* Predictor::obstacle_in(std::string_view text) const {
  if (is_no_answer(text)) return no_text_warning;
  // Every vocabulary has English, so only other texts cost a look.
  const auto is_english = [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) != 0; };
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  const bool is_plain =
      std::ranges::any_of(text, is_english) || std::ranges::all_of(text, is_ascii);
  return is_plain || answerer_->can_read(text) ? nullptr : unreadable_warning;
}

std::vector<Answer> Predictor::answer(const Question& question, std::span<const std::string> texts,
                                      std::span<const std::string> about) const {
  require(question);
  if (about.size() != (question.about ? texts.size() : 0))
    throw InputError("there are {} and {}", count_of(texts.size(), "text"),
                     count_of(about.size(), "aspect"));
  std::vector<Answer> answers(texts.size(), {.task = question.task, .has_no_text = true});
  std::vector<std::size_t> places;
  Names judged;
  Names aspects;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (const char* const obstacle = obstacle_in(texts[i])) {
      answers[i].why_no_text = obstacle;
      continue;
    }
    places.push_back(i);
    judged.push_back(texts[i]);
    if (question.about) aspects.push_back(about[i]);
  }
  if (places.empty()) return answers;
  std::vector<Answer> found = answerer_->answer(question, judged, aspects);
  auto mentioned = question.aspects ? answerer_->mentions(question.task, judged, false)
                                    : std::vector<std::vector<Mention>>(judged.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    Answer& answer = answers[places[i]] = std::move(found[i]);
    answer.aspects = std::move(mentioned[i]);
    answer.has_no_aspect = question.about && trim(aspects[i]).empty();
  }
  return answers;
}

const TaskRecord& Predictor::task(Target target) const {
  static const TaskRecord general{"general", {"negative", "positive"}};
  return target == general_task ? general : model_.identity.tasks.at(std::get<int>(target));
}

}  // namespace kan
