#include "kan/model.hpp"

#include <algorithm>
#include <cfenv>
#include <mutex>

#include "kan/kernels/thread_pool.hpp"
#include "kan/serve/predictor.hpp"

namespace kan {
namespace {

/// The kernels treat denormal floats as zero, which must not outlast a call on the caller's thread.
class KernelArithmetic {
 public:
  KernelArithmetic() {
    std::fegetenv(&callers_);
    flush_denormals();
  }
  ~KernelArithmetic() { std::fesetenv(&callers_); }
  KernelArithmetic(const KernelArithmetic&) = delete;
  KernelArithmetic& operator=(const KernelArithmetic&) = delete;

 private:
  std::fenv_t callers_{};
};

}  // namespace

struct [[gnu::visibility("hidden")]] Model::Impl {
  Impl(const Path& file, const Overrides& overrides) : path(file), predictor(file, overrides) {}

  Path path;
  Predictor predictor;
  std::mutex mutex;
};

Model::Model(const Path& file, const Path& vectors, int threads) {
  const KernelArithmetic arithmetic;
  impl_ = std::make_unique<Impl>(file, [&](Settings settings) {
    settings.set("data.vectors", vectors.string(), "kan::Model");
    settings.set("run.threads", std::to_string(threads), "kan::Model");
    return settings;
  });
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Names Model::tasks() const { return impl_->predictor.model().task_names(); }

Names Model::classes(const std::string& task) const {
  const StoredModel& model = impl_->predictor.model();
  return model.identity.tasks[model.task_index(task, impl_->path)].classes;
}

std::vector<Prediction> Model::predict_all(const std::string& task, const Names& texts) const {
  constexpr std::size_t at_once = 1024;
  const int index = impl_->predictor.model().task_index(task, impl_->path);
  const Names names = classes(task);
  const std::scoped_lock lock(impl_->mutex);
  const KernelArithmetic arithmetic;
  std::vector<Prediction> predictions;
  for (std::size_t first = 0; first < texts.size(); first += at_once) {
    const auto some = std::span(texts).subspan(first, std::min(at_once, texts.size() - first));
    for (const Answer& answer : impl_->predictor.answer(index, some)) {
      predictions.push_back(
          {names[answer.label], answer.probabilities[answer.label], answer.probabilities});
    }
  }
  return predictions;
}

Prediction Model::predict(const std::string& task, const std::string& text) const {
  return predict_all(task, {text}).front();
}

}  // namespace kan
