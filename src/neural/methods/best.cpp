// Our own method. KAN's knowledge base, with every unit open, reads a review; attention pools its
// states; and all tasks of two classes share one head. What predicts is a running average of the
// weights that train, and it teaches them in turn. A linear model of n-grams adds its logits.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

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

/// One vector for each review. `weights` is `working`, or empty for their average.
at::Tensor summarise(const Tensors& tensors, const std::string& weights, const Batch& batch) {
  const at::Tensor states = GruLayer(tensors, weights + "kb").all_states(batch);
  return attend(states, linear(tensors, weights + "attention", states), batch);
}

/// The shared head's two logits, of which the first is always zero.
at::Tensor polarity(const Tensors& tensors, const std::string& weights, const at::Tensor& reviews) {
  return at::constant_pad_nd(linear(tensors, weights + "polarity", reviews), {1, 0});
}

bool shares_head(const Tensors& tensors, int task) {
  return !tensors.has(task_path(task, "head/weight"));
}

/// The average's probabilities, under the same dropout that the working weights get.
at::Tensor opinion_of_the_past(const Tensors& tensors, const Batch& batch) {
  const c10::NoGradGuard no_gradients;
  return polarity(tensors, "", summarise(tensors, "", batch)).softmax(1);
}

class AveragedReader final : public Method {
 public:
  explicit AveragedReader(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        least_share_(settings.real("best.least_share")),
        distillation_(settings.real("best.distillation")) {}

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
    if (shares_head(tensors, task)) {
      main.trainable.push_back(working + "polarity");
      if (const double trust = trust_in_the_past(tensors, task); trust > 0) {
        main.objective = [&tensors, train, trust](const Batch& batch) {
          const at::Tensor opinion = opinion_of_the_past(tensors, batch);
          const at::Tensor answers = train(batch);
          return Objective{(1 - trust) * summed_cross_entropy(answers, batch) -
                           trust * (opinion * answers.log_softmax(1)).sum()};
        };
      }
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
    const at::Tensor reviews = summarise(tensors, weights, batch);
    const std::string head = task_path(task, "head");
    if (!shares_head(tensors, task)) return linear(tensors, head, reviews);
    return polarity(tensors, weights, reviews) + tensors[head + "/bias"];
  }

  /// The share of a target that comes from the average. It grows with the tasks behind that.
  [[nodiscard]] double trust_in_the_past(const Tensors& tensors, int task) const {
    constexpr double tasks_for_half_trust = 4;
    int teachers = 0;
    for (int earlier = 0; earlier < task; ++earlier) {
      teachers += shares_head(tensors, earlier) ? 1 : 0;
    }
    return distillation_ * teachers / (teachers + tasks_for_half_trust);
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
  double distillation_;
};

}  // namespace

MethodEntry best_entry() {
  return {.name = "best",
          .cost = 1,
          .options = {{"best.least_share", 0.1,
                       "least weight of a new task in the average; 1 for none", 0, 1},
                      {"best.distillation", 0.0,
                       "most of a training target that comes from the average's answer", 0, 1},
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
