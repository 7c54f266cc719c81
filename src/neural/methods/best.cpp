// Our own method. KAN's knowledge base, with every unit open, reads a review; attention pools its
// states; and all tasks of two classes share one head. What predicts is a running average of the
// weights that train. A linear model of n-grams adds its logits.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/zeros.h>

#include "kan/classic/with_ngrams.hpp"
#include "neural/learner.hpp"
#include "neural/method.hpp"
#include "neural/methods/entries.hpp"

namespace kan {
namespace {

const std::string working = "working/";

/// The mean of each review's states, weighted by the softmax of their scores.
at::Tensor attend(const at::Tensor& states, const at::Tensor& scores, const Batch& batch) {
  // States lie within ±1, so unsharpened scores would take long to tell tokens apart.
  constexpr double sharpness = 4;
  constexpr double safe_exponent = 20;
  const at::Tensor weights = (sharpness * scores).clamp(-safe_exponent, safe_exponent).exp();
  const at::Tensor tokens = at::arange(states.size(0), batch.last_tokens.options());
  const at::Tensor starts = at::constant_pad_nd(batch.last_tokens + 1, {1, -1});
  // Unlike index_add, this sums in one order on a card too.
  const auto sum = [&](const at::Tensor& rows) {
    return std::get<0>(at::embedding_bag(rows, tokens, starts));
  };
  return sum(states * weights) / sum(weights);
}

class AveragedReader final : public Method {
 public:
  explicit AveragedReader(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        least_share_(settings.real("best.least_share")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) {
      add_gru(tensors, working + "kb", task.input, hidden_, task.key.with("gru"));
      add_linear(tensors, working + "attention", hidden_, 1, task.key.with("attention"));
      add_linear(tensors, working + "polarity", hidden_, 1, task.key.with("polarity"));
    }
    if (task.classes == 2) {
      tensors.set(task_path(task.index, "head/bias"), at::zeros({2}));
    } else {
      add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
                 task.key.with("head"));
    }
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const std::string head = task_path(task, "head");
    const Logits train = [&tensors, task](const Batch& batch) {
      return read(tensors, working, task, batch);
    };
    Phase main{"mcl", {working + "kb", working + "attention", head}, train, train};
    main.finish = [this, &tensors, task] { average(tensors, task); };
    if (!tensors.has(head + "/weight")) {
      main.trainable.push_back(working + "polarity");
      return {main};
    }
    // A head of its own has met only the working weights, and must be fitted to their average.
    Phase refit = main_phase(tensors, task, {head});
    refit.name = "head";
    return {main, refit};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    return read(tensors, "", task, batch);
  }

 private:
  static at::Tensor read(const Tensors& tensors, const std::string& weights, int task,
                         const Batch& batch) {
    const at::Tensor states = GruLayer(tensors, weights + "kb").all_states(batch);
    const at::Tensor review = attend(states, linear(tensors, weights + "attention", states), batch);
    const std::string head = task_path(task, "head");
    if (tensors.has(head + "/weight")) return linear(tensors, head, review);
    return at::constant_pad_nd(linear(tensors, weights + "polarity", review), {1, 0}) +
           tensors[head + "/bias"];
  }

  /// A task weighs in proportion to its place, since later weights have learned from more.
  void average(Tensors& tensors, int task) const {
    const double share = std::max(least_share_, 2.0 / (task + 2));
    for (const std::string& path : tensors.under({"working"})) {
      const std::string kept = path.substr(working.size());
      tensors.set(kept,
                  task == 0 ? tensors[path].clone() : tensors[kept].lerp(tensors[path], share));
    }
  }

  int hidden_;
  double least_share_;
};

}  // namespace

MethodEntry best_entry() {
  return {.name = "best",
          .cost = 1,
          .options = {{"best.least_share", 0.1,
                       "least weight of a new task in the average; 1 for none", 0, 1},
                      {"best.ngram_weight",
                       0.75,
                       "weight of the n-grams' logits beside the GRU's",
                       0,
                       100,
                       {},
                       true}},
          .assemble = [](const Settings& settings, const std::shared_ptr<Engine>& engine) {
            return with_ngrams(make_neural_learner(make_method<AveragedReader>, settings, engine),
                               settings.real("best.ngram_weight"), engine->group());
          }};
}

}  // namespace kan
