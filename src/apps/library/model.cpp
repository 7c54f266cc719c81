#include "kan/model.hpp"

#include <cmath>
#include "api/models.hpp"
#include "model/classes.hpp"

namespace kan {

struct [[gnu::visibility("hidden")]] Model::Impl {
  std::unique_ptr<const Predictor> predictor;
};

Model::Model(const Path& file, const Path& vectors, int threads)
    : impl_(std::make_unique<Impl>(api::open(file, [&](Settings settings) {
        const std::string method = settings.get<ExperimentOptions>().methods.at(0);
        if (!vectors.empty())
          settings.set(family_of(method).input_setting, vectors.string(), "kan::Model");
        settings.set("run.threads", std::to_string(threads), "kan::Model");
        return settings;
      }))) {}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Names Model::tasks() const { return impl_->predictor->model().task_names(); }

Names Model::classes(const std::string& task) const {
  return impl_->predictor->task(impl_->predictor->task_index(task)).classes;
}

std::vector<Prediction> Model::predict_all(const std::string& task, const Names& texts) const {
  const int index = impl_->predictor->task_index(task);
  const TaskRecord& record = impl_->predictor->task(index);
  std::vector<Prediction> predictions;
  for (const Answer& answer : impl_->predictor->answer({index}, texts)) {
    if (answer.has_no_text) {
      predictions.push_back(
          {"", NAN, std::vector<double>(record.classes.size(), NAN), answer.why_no_text});
    } else {
      const auto [label, probability] = verdict_of(record, answer);
      predictions.push_back({label, probability, answer.probabilities, ""});
    }
  }
  return predictions;
}

Prediction Model::predict(const std::string& task, const std::string& text) const {
  return predict_all(task, {text}).front();
}

}  // namespace kan
