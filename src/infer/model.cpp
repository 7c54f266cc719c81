#include "kan/model.hpp"

#include <cmath>

#include "infer/predictor.hpp"
#include "model/starter.hpp"

namespace kan {

struct [[gnu::visibility("hidden")]] Model::Impl : Predictor {
  using Predictor::Predictor;
};

Model::Model(const Path& file, const Path& vectors, int threads) {
  Settings settings(options_of<HardwareOptions>());
  settings.set("run.threads", std::to_string(threads), "kan::Model");
  impl_ = std::make_unique<Impl>(load_model(model_file(file)), file, vectors,
                                 settings.get<HardwareOptions>(), Backend(), vectors.string());
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Names Model::tasks() const { return impl_->model().task_names(); }

Names Model::classes(const std::string& task) const {
  return impl_->model().identity.tasks[impl_->task_index(task)].classes;
}

std::vector<Prediction> Model::predict_all(const std::string& task, const Names& texts) const {
  const int index = impl_->task_index(task);
  const Names& names = impl_->model().identity.tasks[index].classes;
  std::vector<Prediction> predictions;
  for (const Answer& answer : impl_->answer(index, texts)) {
    if (answer.has_no_text) {
      predictions.push_back({"", NAN, std::vector<double>(names.size(), NAN), answer.why_no_text});
    } else {
      predictions.push_back(
          {names[answer.label], answer.probabilities[answer.label], answer.probabilities, ""});
    }
  }
  return predictions;
}

Prediction Model::predict(const std::string& task, const std::string& text) const {
  return predict_all(task, {text}).front();
}

}  // namespace kan
