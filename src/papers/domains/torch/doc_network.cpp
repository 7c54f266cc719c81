// DOC's network, for training.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/searchsorted.h>

#include <array>
#include <cmath>

#include "gru/torch/method.hpp"
#include "papers/domains/doc.hpp"
#include "papers/domains/torch/doc_training.hpp"

namespace kan::doc {
namespace {

/// e to the minus the mean loss.
double likelihood(const Array<float>& logits, const Documents& documents) {
  double loss = 0;
  for (int i = 0; i < documents.size(); ++i) {
    const auto row = row_of(logits, i);
    for (int label = 0; label < std::ssize(row); ++label) {
      const double wrongness = label == documents.label(i) ? -row[label] : row[label];
      loss += std::max(wrongness, 0.0) + std::log1p(std::exp(-std::abs(wrongness)));
    }
  }
  return std::exp(-loss / static_cast<double>(logits.values.size()));
}

class DocNetwork final : public Method {
 public:
  explicit DocNetwork(const Settings& settings)
      : Method(settings), options_(settings.get<DocOptions>()) {}

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    const std::int64_t input = tensors["embedding"].size(1);
    for (const int width : widths) {
      const double bound = 1 / std::sqrt(input * width);
      const Key key = task.key.with(width);
      tensors.set(convolution_path(width) + "/weight",
                  uniform_tensor({options_.filters, input, width}, bound, key.with(0)));
      tensors.set(convolution_path(width) + "/bias",
                  uniform_tensor({options_.filters}, bound, key.with(1)));
    }
    add_linear(tensors, "dense", options_.filters * static_cast<int>(widths.size()), options_.dense,
               task.key.with("dense"));
    add_linear(tensors, task_path(0, "head"), options_.dense, task.classes(),
               task.key.with("head"));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    Phase phase = main_phase(tensors, task, {"embedding", "convolution", "dense", "tasks"});
    phase.name = "doc";
    phase.validation_score = likelihood;
    phase.objective = [this, &tensors](const Batch& batch) {
      const at::Tensor scores = logits(tensors, 0, batch);
      const at::Tensor truth =
          batch.labels.unsqueeze(1) == at::arange(scores.size(1), batch.labels.options());
      return Objective{at::binary_cross_entropy_with_logits(scores, truth.to(at::kFloat), {}, {},
                                                            at::Reduction::Sum)};
    };
    return {phase};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int /*task*/,
                                  const Batch& batch) const override {
    at::Tensor words = at::embedding(tensors["embedding"], batch.rows, /*padding_idx=*/0);
    if (batch.dropout_keys.defined()) {
      words = words * dropout_factors(batch.dropout_keys, words.size(1), batch.dropout_rate);
    }
    const at::Tensor tokens = at::arange(words.size(0), batch.last_tokens.options());
    const at::Tensor reviews = at::searchsorted(batch.last_tokens, tokens);
    const at::Tensor room = (batch.last_tokens.index_select(0, reviews) - tokens + 1).unsqueeze(1);

    // Reviews lie end to end, so a window that runs into the next one is silenced.
    std::vector<at::Tensor> windows;
    windows.reserve(widths.size());
    for (const int width : widths)
      windows.push_back(convolve(tensors, words, width).relu() * (room >= width));
    const at::Tensor all = at::cat(windows, 1);
    const at::Tensor pooled =
        all.new_zeros({batch.labels.size(0), all.size(1)})
            .scatter_reduce(0, reviews.unsqueeze(1).expand_as(all), all, "amax");
    return linear(tensors, task_path(0, "head"),
                  review_dropout(linear(tensors, "dense", pooled), batch, 0).relu());
  }

 private:
  /// The window that starts at each token, as one matrix product and shifted sums.
  static at::Tensor convolve(const Tensors& tensors, const at::Tensor& words, int width) {
    const at::Tensor& weight = tensors[convolution_path(width) + "/weight"];
    const auto taps = at::linear(words, weight.permute({2, 0, 1}).flatten(0, 1)).chunk(width, 1);
    at::Tensor total = taps.at(0) + tensors[convolution_path(width) + "/bias"];
    for (int tap = 1; tap < width; ++tap) total = total + taps.at(tap).roll(-tap, 0);
    return total;
  }

  DocOptions options_;
};

}  // namespace

std::unique_ptr<Learner> make_network(const Settings& settings,
                                      const std::shared_ptr<Engine>& engine) {
  const auto make = [](const Settings& given) -> std::unique_ptr<Method> {
    return std::make_unique<DocNetwork>(given);
  };
  return make_neural_learner(make, settings, engine);
}

}  // namespace kan::doc
