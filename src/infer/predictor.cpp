#include "infer/predictor.hpp"

namespace kan {

Predictor::Predictor(StoredModel model, const Path& origin, const Path& vectors,
                     const HardwareOptions& hardware, const Backend& backend,
                     const std::string& encoder)
    : origin_(origin), model_(std::move(model)) {
  const Opening opening{model_, origin, vectors, encoder, hardware, hardware.threads_alone(),
                        backend};
  answerer_ =
      model_.identity.is_analytic() ? make_encoder_answerer(opening) : make_word_answerer(opening);
}

const TaskRecord& Predictor::task(int index) const {
  static const TaskRecord general{"general", {"negative", "positive"}};
  return index == general_task ? general : model_.identity.tasks.at(index);
}

}  // namespace kan
