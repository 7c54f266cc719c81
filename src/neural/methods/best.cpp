// Our own method. KAN's knowledge base, with every unit open, reads a review; attention pools its
// states; and all tasks of two classes share one head. What predicts is a running average of the
// weights that train, and it teaches them in turn. A linear model of n-grams adds its logits,
// and shows the GRU what it has learned about each token.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "kan/classic/with_ngrams.hpp"
#include "neural/learner.hpp"
#include "neural/method.hpp"
#include "neural/methods/entries.hpp"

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

/// One vector for each review, by one copy of the weights.
at::Tensor summarise(const Tensors& tensors, const std::string& weights, const Batch& batch) {
  const GruLayer gru(tensors, weights + "kb");
  const at::Tensor states = batch.notes.defined()
                                ? gru.all_states(batch, tensors[weights + "notes/weight"])
                                : gru.all_states(batch);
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
  return polarity(tensors, average, summarise(tensors, average, batch)).softmax(1);
}

class AveragedReader final : public Method {
 public:
  explicit AveragedReader(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        least_share_(settings.real("best.least_share")),
        distillation_(settings.real("best.distillation")),
        reads_ngrams_(settings.flag("best.read_ngrams")),
        averages_steps_(settings.flag("best.average_steps")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) {
      add_gru(tensors, working + "kb", task.input, hidden_, task.key.with("gru"));
      add_linear(tensors, working + "attention", hidden_, 1, task.key.with("attention"));
      add_linear(tensors, working + "polarity", hidden_, 1, task.key.with("polarity"));
    }
    // Zeros change no answer, so a model of any age can start to read notes.
    if (reads_ngrams_ && !tensors.has(working + "notes/weight")) {
      for (const std::string& copy : {working, average}) {
        tensors.set(copy + "notes/weight",
                    at::zeros({std::int64_t{3} * hidden_, NgramOptions::notes_per_token}));
      }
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
    if (reads_ngrams_) main.trainable.push_back(working + "notes");
    // From a random start the weights improve too fast for their mean to keep up.
    const bool smooths = averages_steps_ && task > 0;
    if (smooths) judge_by_smooth_weights(main, tensors, task);
    main.finish = [this, &tensors, task, smooths] {
      move_towards(tensors, average, smooths ? smooth : working,
                   std::max(least_share_, share_of_latest(task)));
      tensors.erase("smooth");
    };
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
    return read(tensors, average, task, batch);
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

  int hidden_;
  double least_share_;
  double distillation_;
  bool reads_ngrams_;
  bool averages_steps_;
};

}  // namespace

MethodEntry best_entry() {
  return {
      .name = "best",
      .cost = 1,
      .options =
          {{"best.least_share", 0.1, "least weight of a new task in the average; 1 for none", 0, 1},
           {"best.distillation", 0.0,
            "most of a training target that comes from the average's answer", 0, 1},
           {"best.average_steps", false, "a task gives the average the mean of its steps' weights"},
           {"best.read_ngrams", false, "the GRU reads the n-grams' weights beside the words"},
           {"best.ngram_weight", 0.75, "weight of the n-grams' logits beside the GRU's", 0, 100}},
      .assemble = [](const Settings& settings, const std::shared_ptr<Engine>& engine) {
        const NgramOptions options{.weight = settings.real("best.ngram_weight"),
                                   .notes = settings.flag("best.read_ngrams"),
                                   .tail_tokens = settings.integer("train.tail_tokens")};
        return with_ngrams(make_neural_learner(make_method<AveragedReader>, settings, engine),
                           options, engine->group());
      }};
}

}  // namespace kan
