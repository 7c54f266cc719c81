// Sentiment classification by leveraging the shared knowledge (Lv et al. 2019). A feature learning
// network (fln) trains freely, a knowledge retention network (krn) freezes what reads its most
// active inputs and units, and a gate mixes the two.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cmath>

#include "base/hash.hpp"
#include "gru/srk/options.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"

namespace kan {
namespace {

constexpr double small_deviation = 0.001;

/// The retention network's two matrices, and the statistics of what each reads.
constexpr std::array sides{std::pair{"krn/weight_ih_l0", "activity/input"},
                           std::pair{"krn/weight_hh_l0", "activity/state"}};

/// Each column's factor on its gradient: less for the more active, and 0 for the `frozen` share.
at::Tensor freedom_of(const at::Tensor& activity, double frozen) {
  const at::Tensor above_least = activity - activity.min();
  const at::Tensor freedom = 1 - above_least / (above_least.max() + 1e-5);
  const auto count = static_cast<std::int64_t>(static_cast<double>(activity.numel()) * frozen);
  const at::Tensor most_active = freedom.argsort(/*stable=*/true, 0, false).slice(0, 0, count);
  return freedom.index_fill(0, most_active, 0).to(at::kFloat);
}

class Srk final : public Method {
 public:
  explicit Srk(const Settings& settings) : Method(settings), options_(settings.get<SrkOptions>()) {
    hidden_ = options_.hidden > 0 ? options_.hidden : hidden_ * 5 / 3;
  }

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    if (task.index == 0) add_networks(tensors, task);
    Hasher names;
    for (const std::string& name : task.data.classes) names.add(name);
    const std::string naming = "classifier/naming/of" + names.hex();
    if (task.classes() == 2 && tensors.under({"classifier/naming"}).empty())
      tensors.set(naming, at::zeros({1}));
    if (!tensors.has(naming)) {
      add_glorot(tensors, task_path(task.index, "head"), 2 * hidden_, task.classes(), task.key);
    }
    const double frozen = options_.frozen_share * (1 - std::exp(-10.0 * task.index));
    for (const std::string activity : {sides[0].second, sides[1].second}) {
      tensors.set(activity + "/freedom", freedom_of(tensors[activity + "/weighted"], frozen));
    }
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    Phase phase = main_phase(tensors, task,
                             {"fln/weight_ih_l0", "fln/weight_hh_l0", sides[0].first,
                              sides[1].first, "gate", "classifier/hidden", head(tensors, task)});
    const std::int64_t input = tensors["krn/weight_ih_l0"].size(1);
    phase.statistics = static_cast<int>(input) + hidden_;
    phase.objective = [&tensors, task](const Batch& batch) {
      return objective(tensors, task, batch);
    };
    phase.before_update = [this, &tensors, input](const Step& step) {
      for (const auto& [path, gradient] : step.gradients)
        gradient.add_(tensors[path].sign(), options_.l1);
      const auto sums = step.statistics.split_with_sizes({input, hidden_});
      for (std::size_t i = 0; i < sides.size(); ++i) {
        const std::string activity = sides.at(i).second;
        step.gradients.at(sides.at(i).first).mul_(tensors[activity + "/freedom"]);
        tensors[activity + "/total"].add_(sums[i]);
      }
    };
    // The totals are never reset, so an earlier task is added again and again, and weighs more.
    phase.finish = [&tensors] {
      for (const std::string activity : {sides[0].second, sides[1].second}) {
        tensors[activity + "/weighted"].add_(tensors[activity + "/total"]);
      }
    };
    return {phase};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    const at::Tensor mixed = mix(tensors, retention_network(tensors).last_states(batch),
                                 GruLayer(tensors, "fln").last_states(batch));
    return classify(tensors, task, batch, mixed, 0);
  }

 private:
  void add_networks(Tensors& tensors, const NewTask& task) const {
    const auto add_small = [&](const std::string& path, int rows, int columns) {
      tensors.set(path,
                  small_deviation * truncated_normal_tensor({rows, columns}, task.key.with(path)));
    };
    for (const std::string network : {"fln", "krn"}) {
      add_small(network + "/weight_ih_l0", 3 * hidden_, task.input);
      add_small(network + "/weight_hh_l0", 3 * hidden_, hidden_);
      // These networks have no biases; the kernel's stay at zero.
      tensors.set(network + "/bias_ih_l0", at::zeros({3 * hidden_}));
      tensors.set(network + "/bias_hh_l0", at::zeros({3 * hidden_}));
    }
    add_small("gate/weight", hidden_, 2 * hidden_);
    tensors.set("gate/bias", at::zeros({hidden_}));
    add_glorot(tensors, "classifier/hidden", hidden_, 2 * hidden_, task.key);
    add_glorot(tensors, "classifier/output", 2 * hidden_, 2, task.key);
    for (const auto& [weight, activity] : sides) {
      for (const char* sum : {"/total", "/weighted"}) {
        tensors.set(std::string(activity) + sum, at::zeros({tensors[weight].size(1)}, at::kDouble));
      }
    }
  }

  static void add_glorot(Tensors& tensors, const std::string& path, int input, int output,
                         Key key) {
    tensors.set(path + "/weight",
                uniform_tensor({output, input}, std::sqrt(6.0 / (input + output)), key.with(path)));
    tensors.set(path + "/bias", at::zeros({output}));
  }

  /// The shared output layer serves the first two-class task, and those whose classes are named
  /// alike. Another's may sort the other way round, so it gets its own.
  static std::string head(const Tensors& tensors, int task) {
    return tensors.has(task_path(task, "head/bias")) ? task_path(task, "head")
                                                     : "classifier/output";
  }

  static GruLayer retention_network(const Tensors& tensors) {
    GruLayer network(tensors, "krn");
    network.activation = Activation::leaky_clip;
    return network;
  }

  static at::Tensor mix(const Tensors& tensors, const at::Tensor& retained,
                        const at::Tensor& learned) {
    const at::Tensor gate = linear(tensors, "gate", at::cat({retained, learned}, 1)).sigmoid();
    return gate * retained + (1 - gate) * learned;
  }

  static at::Tensor classify(const Tensors& tensors, int task, const Batch& batch,
                             const at::Tensor& state, int use) {
    const at::Tensor hidden =
        at::leaky_relu(linear(tensors, "classifier/hidden", review_dropout(state, batch, 2 * use)),
                       SrkOptions::classifier_leak);
    return linear(tensors, head(tensors, task), review_dropout(hidden, batch, 2 * use + 1));
  }

  /// With the sums of the magnitudes that the retention network reads.
  static Objective objective(const Tensors& tensors, int task, const Batch& batch) {
    const at::Tensor states = retention_network(tensors).all_states(batch);
    const at::Tensor retained = states.index_select(0, batch.last_tokens);
    const at::Tensor learned = GruLayer(tensors, "fln").last_states(batch);
    const auto loss = [&](const at::Tensor& state, int use) {
      return summed_cross_entropy(classify(tensors, task, batch, state, use), batch);
    };
    return {loss(mix(tensors, retained, learned), 0) + loss(retained, 1) + loss(learned, 2),
            at::cat({dropped_words(batch).abs_().sum(0), states.detach().abs().sum(0)})};
  }

  SrkOptions options_;
};

}  // namespace

std::unique_ptr<Method> make_srk(const Settings& settings) {
  return std::make_unique<Srk>(settings);
}

}  // namespace kan
