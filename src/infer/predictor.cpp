#include "infer/predictor.hpp"

#include "core/text.hpp"

namespace kan {

Predictor::Predictor(StoredModel model, const Path& origin, const Path& vectors,
                     const HardwareOptions& hardware, const Backend& backend,
                     const std::string& encoder, const AspectFiles& aspect_files)
    : origin_(origin), model_(std::move(model)) {
  const Opening opening{model_,  origin,      vectors, encoder, hardware, hardware.threads_alone(),
                        backend, aspect_files};
  answerer_ =
      model_.identity.is_analytic() ? make_encoder_answerer(opening) : make_word_answerer(opening);
}

std::vector<Answer> Predictor::answer(const Question& question, std::span<const std::string> texts,
                                      std::span<const std::string> about) const {
  require(question);
  if (about.size() != (question.about ? texts.size() : 0))
    throw InputError("there are {} and {}", count_of(texts.size(), "text"),
                     count_of(about.size(), "aspect"));
  std::vector<Answer> answers = answerer_->answer(question, texts, about);
  for (std::size_t i = 0; i < texts.size(); ++i) answers[i].has_no_text = trim(texts[i]).empty();
  for (std::size_t i = 0; i < about.size(); ++i) answers[i].has_no_aspect = trim(about[i]).empty();
  return answers;
}

const TaskRecord& Predictor::task(int index) const {
  static const TaskRecord general{"general", {"negative", "positive"}};
  return index == general_task ? general : model_.identity.tasks.at(index);
}

}  // namespace kan
