// Our own method. KAN's knowledge base, with every unit open, reads a review; attention pools its
// states; and all tasks of two classes share one head. What predicts is a running average of the
// weights that train, and it teaches them in turn. A linear model of n-grams adds its logits,
// and shows the GRU what it has learned about each token. A task that the shared head does not fit
// trains a copy of the average, so it changes nothing of the others'.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "gru/best/ngram_model.hpp"
#include "gru/best/options.hpp"
#include "gru/best/with_ngrams.hpp"
#include "gru/torch/learner.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"

namespace kan {
namespace {

// The copies of the shared weights, as the starts of their paths.
const std::string working = "working/";  ///< what trains
const std::string smooth = "smooth/";    ///< its average over the steps of the task in hand
const std::string average;               ///< over the tasks; what predicts

/// Each thing weighs in proportion to its place, since later weights have learned from more.
double share_of_latest(double earlier) { return 2 / (earlier + 2); }

/// Moves each shared weight of the copy `to` by a share of the way to `from`'s.
void move_towards(Tensors& tensors, const std::string& to, const std::string& from, double share) {
  for (const std::string& path : tensors.under({"working"})) {
    const std::string name = path.substr(working.size());
    const at::Tensor goal = tensors[from + name].detach();
    tensors.set(to + name, share == 1 ? goal.clone() : tensors[to + name].lerp(goal, share));
  }
}

/// The mean of each review's states, weighted by the softmax of their scores.
at::Tensor attend(const at::Tensor& states, const at::Tensor& scores, const Batch& batch) {
  const at::Tensor weights = (BestOptions::attention_sharpness * scores)
                                 .clamp(-BestOptions::safe_exponent, BestOptions::safe_exponent)
                                 .exp();
  const at::Tensor tokens = at::arange(states.size(0), batch.last_tokens.options());
  const at::Tensor starts = at::constant_pad_nd(batch.last_tokens + 1, {1, -1});
  // Unlike index_add, this sums in one order on a GPU too.
  const auto sum = [&](const at::Tensor& rows) {
    return std::get<0>(at::embedding_bag(rows, tokens, starts));
  };
  return sum(states * weights) / sum(weights);
}

/// The GRU over each word and its n-grams' weights, for which its input matrix has more columns.
at::Tensor states_with_features(const Tensors& tensors, const std::string& weights,
                                const Batch& batch) {
  GruLayer gru(tensors, weights + "kb");
  const at::Tensor& columns = tensors[weights + feature_weights];
  if (gru.weight_ih.dim() != 2 ||
      !columns.sizes().equals({gru.weight_ih.size(0), batch.features.size(1)}))
    throw InputError("a GRU's weights for the n-grams do not fit its other weights");
  gru.weight_ih = at::cat({gru.weight_ih, columns}, 1);
  const at::Tensor words = batch.engine->table().index_select(0, batch.rows);
  return gru.all_states(batch, at::cat({words, batch.features}, 1));
}

/// One vector for each review, by one copy of the weights.
at::Tensor summarise(const Tensors& tensors, const std::string& weights, const Batch& batch) {
  const at::Tensor states = states_with_features(tensors, weights, batch);
  return attend(states, linear(tensors, weights + "attention", states), batch);
}

/// The shared head's two logits, of which the first is always zero.
at::Tensor polarity(const Tensors& tensors, const std::string& weights, const at::Tensor& reviews) {
  return at::constant_pad_nd(linear(tensors, weights + "polarity", reviews), {1, 0});
}

bool shares_head(const Tensors& tensors, int task) {
  return !tensors.has(task_path(task, "head/weight"));
}

/// The start of the paths of a task's own network, if it has one.
std::string own_copy(int task) { return task_path(task, ""); }

bool is_apart(const Tensors& tensors, int task) {
  return tensors.has(own_copy(task) + "attention/weight");
}

/// How many tasks before this one are behind the average.
int averaged_before(const Tensors& tensors, int task) {
  int count = 0;
  for (int earlier = 0; earlier < task; ++earlier) count += is_apart(tensors, earlier) ? 0 : 1;
  return count;
}

/// The average's probabilities, under the same dropout that the working weights get.
at::Tensor teacher_probabilities(const Tensors& tensors, const Batch& batch) {
  const c10::NoGradGuard no_gradients;
  return polarity(tensors, average, summarise(tensors, average, batch)).softmax(1);
}

class Best final : public Method {
 public:
  explicit Best(const Settings& settings)
      : Method(settings), options_(settings.get<BestOptions>()) {}

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    if (task.index == 0) {
      add_gru(tensors, working + "kb", task.input, hidden_, task.key.with("gru"));
      add_linear(tensors, working + "attention", hidden_, 1, task.key.with("attention"));
      add_linear(tensors, working + "polarity", hidden_, 1, task.key.with("polarity"));
      tensors.set(working + feature_weights,
                  at::zeros({std::int64_t{3} * hidden_, NgramModel::features_per_token}));
      move_towards(tensors, average, working, 1);
    }
    if (!task.data.apart) {
      tensors.set(task_path(task.index, "head/bias"), at::zeros({2}));
      return;
    }
    for (const std::string& path : tensors.under({"kb", "attention", feature_weights}))
      tensors.set(own_copy(task.index) + path, tensors[path].detach().clone());
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes(),
               task.key.with("head"));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const std::string head = task_path(task, "head");
    if (is_apart(tensors, task)) {
      const std::string own = own_copy(task);
      return {
          main_phase(tensors, task, {own + "kb", own + "attention", own + feature_weights, head})};
    }
    const int averaged = averaged_before(tensors, task);
    const Logits train = [&tensors, task](const Batch& batch) {
      return read(tensors, working, task, batch);
    };
    Phase main{"mcl",
               {working + "kb", working + "attention", head, working + feature_weights,
                working + "polarity"},
               train,
               train};
    // From a random start the weights improve too fast for their mean to keep up.
    const bool smooths = averaged > 0;
    if (smooths) judge_by_smooth_weights(main, tensors, task);
    main.finish = [this, &tensors, averaged, smooths] {
      move_towards(tensors, average, smooths ? smooth : working,
                   std::max(options_.least_share, share_of_latest(averaged)));
      tensors.erase("smooth");
    };

    if (const double weight = distillation_weight(tensors, task); weight > 0) {
      main.objective = [&tensors, train, weight](const Batch& batch) {
        const at::Tensor teacher = teacher_probabilities(tensors, batch);
        const at::Tensor answers = train(batch);
        return Objective{(1 - weight) * summed_cross_entropy(answers, batch) -
                         weight * (teacher * answers.log_softmax(1)).sum()};
      };
    }
    return {main};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    return read(tensors, is_apart(tensors, task) ? own_copy(task) : average, task, batch);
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
  static double distillation_weight(const Tensors& tensors, int task) {
    constexpr double tasks_for_half_weight = 4;
    int teachers = 0;
    for (int earlier = 0; earlier < task; ++earlier) {
      teachers += shares_head(tensors, earlier) ? 1 : 0;
    }
    return BestOptions::distillation * teachers / (teachers + tasks_for_half_weight);
  }

  /// The weights after any one step carry the noise of their last few batches.
  static void judge_by_smooth_weights(Phase& phase, Tensors& tensors, int task) {
    phase.after_update = [&tensors](const Step& step) {
      move_towards(tensors, smooth, working,
                   share_of_latest(std::round(step.epochs * step.batches)));
    };
    phase.validation_logits = [&tensors, task](const Batch& batch) {
      return read(tensors, smooth, task, batch);
    };
    phase.also_restored = {"smooth"};
  }

  BestOptions options_;
};

}  // namespace

std::unique_ptr<Learner> make_best(const Settings& settings,
                                   const std::shared_ptr<Engine>& engine) {
  const auto make = [](const Settings& given) -> std::unique_ptr<Method> {
    return std::make_unique<Best>(given);
  };
  return with_ngrams(make_neural_learner(make, settings, engine), settings.get<BestOptions>(),
                     settings.get<TextOptions>().tail_tokens, engine->group());
}

}  // namespace kan
