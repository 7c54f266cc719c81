// The invariants of EWC, HAT, OWM, SRK, joint and kan-random.
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_eigvalsh.h>
#include <ATen/ops/linalg_inv.h>
#include <ATen/ops/where.h>

#include <cmath>

#include "gru/torch/soft_mask.hpp"
#include "gru/torch/stepper.hpp"
#include "support/oracle.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::close;
using test::floats_of;
using test::Recorder;
using test::Workshop;

/// A method that has learned some tasks, with its tensors laid open.
struct Bench {
  Bench(const std::string& name, int learned, const Names& assignments = {})
      : workshop(assignments),
        method(find_neural_method(name)(workshop.settings)),
        learner(workshop.learner(name)) {
    for (int task = 0; task < learned; ++task) Recorder(*learner).learn(task);
    tensors.load(learner->save().group("tensors"));
  }

  Phase begin(int task) {
    method->begin_task(tensors,
                       {task, Workshop::task(task), Workshop::corpus().table.width, Key(task)});
    return method->phases(tensors, task).front();
  }

  [[nodiscard]] std::vector<Batch> batches(int task, int size, float dropout = 0) const {
    const Documents& train = Workshop::task(task).train;
    return make_batches(*workshop.engine, train, shard_epoch(train, Key(), size, 0, 1), dropout);
  }

  /// The gradients of one step, by path: as summed, and as the phase then edits them.
  using Gradients = std::map<std::string, at::Tensor>;
  std::pair<Gradients, Gradients> step(Phase phase, const Batch& batch) {
    std::pair<Gradients, Gradients> both;
    phase.before_update = [&, edit = phase.before_update](const Step& step) {
      for (const auto& [path, gradient] : step.gradients) both.first[path] = gradient.clone();
      edit(step);
      for (const auto& [path, gradient] : step.gradients) both.second[path] = gradient.clone();
    };
    Tensors moments(*workshop.engine);
    Stepper stepper(*workshop.engine, tensors, phase, moments, 0.01, 0);
    stepper.sum_gradients(batch, {});
    stepper.update();
    return both;
  }

  [[nodiscard]] at::Tensor copy(const std::string& path) const {
    return tensors[path].detach().clone();
  }

  Workshop workshop;
  std::unique_ptr<Method> method;
  std::unique_ptr<Learner> learner;
  Tensors tensors{*workshop.engine};
};

TEST(Ewc, WithoutItsPenaltyIsNcl) {
  const Bench ncl("ncl", 2);
  EXPECT_TRUE(Bench("ewc", 2, {"ewc.lambda=0", "ewc.clip=0"})
                  .copy("kb/weight_hh_l0")
                  .equal(ncl.copy("kb/weight_hh_l0")));
  EXPECT_FALSE(Bench("ewc", 2).copy("kb/weight_hh_l0").equal(ncl.copy("kb/weight_hh_l0")));
}

TEST(Ewc, ImportanceIsTheMeanSquaredGradientOverReviewsAndTasks) {
  const Names settings{"ewc.group_size=1", "train.dropout=0"};
  at::Tensor total;
  for (const int task : {0, 1}) {
    const Bench bench("ewc", task + 1, settings);
    const at::Tensor weight = bench.tensors["kb/weight_ih_l0"].requires_grad_(true);
    if (task == 0) total = weight.detach() * 0;
    const std::vector<Batch> reviews = bench.batches(task, 1);
    for (const Batch& review : reviews) {
      const at::Tensor loss =
          summed_cross_entropy(bench.method->logits(bench.tensors, task, review), review);
      total += gradients_of(loss, {weight})[0].square() / std::ssize(reviews);
    }
    EXPECT_TRUE(
        close(floats_of(bench.copy("fisher/kb/weight_ih_l0")), floats_of(total / (task + 1))));
    EXPECT_TRUE(bench.copy("anchor/kb/weight_ih_l0").equal(weight));
  }
}

TEST(Ewc, AddsThePenaltysGradientAndClips) {
  for (const bool clips : {false, true}) {
    Bench bench("ewc", 1, {clips ? "ewc.clip=0.01" : "ewc.clip=0"});
    const Phase phase = bench.begin(1);
    bench.tensors["kb/bias_hh_l0"].add_(0.5);
    const at::Tensor weight = bench.copy("kb/bias_hh_l0").requires_grad_(true);
    const at::Tensor penalty = 2500 * (bench.copy("fisher/kb/bias_hh_l0") *
                                       (weight - bench.copy("anchor/kb/bias_hh_l0")).square())
                                          .sum();
    const auto [summed, edited] = bench.step(phase, bench.batches(1, 20)[0]);
    double squares = 0;
    for (const auto& entry : edited) squares += entry.second.square().sum().item<double>();
    EXPECT_EQ(std::abs(std::sqrt(squares) - 0.01) < 1e-6, clips);
    EXPECT_NE(close(floats_of(edited.at("kb/bias_hh_l0")),
                    floats_of(summed.at("kb/bias_hh_l0") + gradients_of(penalty, {weight})[0])),
              clips);
  }
}

TEST(Hat, LaterTasksLeaveEarlierLogitsBitIdentical) {
  const Bench bench("hat", 1);
  const auto logits = [&](int task) {
    return bench.learner->predict(task, Workshop::task(task).test);
  };
  const Array<float> first = logits(0);
  Recorder(*bench.learner).learn(1);
  const Array<float> second = logits(1);
  Recorder(*bench.learner).learn(2);
  EXPECT_TRUE(logits(0) == first && logits(1) == second);
  EXPECT_FALSE(bench.learner->save().group("tensors/kb") == bench.tensors.save().group("kb"));
}

TEST(Hat, NoWeightThatMayStillLearnAffectsAnEarlierTask) {
  Bench bench("hat", 1);
  const Batch batch = bench.batches(0, 50)[0];
  const at::Tensor before = bench.method->logits(bench.tensors, 0, batch);
  const auto edited = bench.step(bench.begin(1), bench.batches(1, 50, 0.5F)[0]).second;
  for (const std::string& path : bench.tensors.under({"kb"})) {
    const at::Tensor learns = edited.at(path) != 0;
    ASSERT_TRUE(learns.any().item<bool>()) << path;
    bench.tensors.set(path,
                      at::where(learns, normal_tensor(learns.sizes(), Key()), bench.copy(path)));
  }
  EXPECT_TRUE(bench.method->logits(bench.tensors, 0, batch).equal(before));
}

TEST(Hat, PenalisesFreeUnitsAndCompensates) {
  Bench bench("hat", 1, {"hat.s_max=4", "hat.clip=0"});
  const Phase phase = bench.begin(1);
  const Batch batch = bench.batches(1, 50)[1];
  const double s = 0.25 + 3.75 / (batch.count - 1);
  bench.tensors["tasks/1/embedding"][0].fill_(9);
  const at::Tensor e = bench.copy("tasks/1/embedding").requires_grad_(true);
  const at::Tensor free = 1 - bench.copy("claimed");
  const at::Tensor penalty = 0.75 * ((s * e).sigmoid() * free).sum() / free.sum();
  const auto [summed, edited] = bench.step(phase, batch);
  const at::Tensor expected = (summed.at("tasks/1/embedding") + gradients_of(penalty, {e})[0]) *
                              (4 / s) * ((s * e).cosh() + 1) / (e.cosh() + 1);
  EXPECT_TRUE(close(floats_of(edited.at("tasks/1/embedding")), floats_of(expected)));
  EXPECT_EQ(bench.copy("tasks/1/embedding")[0].item<float>(), 6);
}

at::Tensor with_one(const at::Tensor& values) {
  return at::cat({values, values.new_ones({1})}).to(at::kDouble);
}

TEST(Owm, ProjectorsInvertTheSumOfTheirInputs) {
  Bench bench("owm", 0, {"owm.epoch_budget=1"});
  const Phase phase = bench.begin(0);
  Tensors moments(*bench.workshop.engine);
  Stepper stepper(*bench.workshop.engine, bench.tensors, phase, moments, 0.01, 0);
  at::Tensor inputs = bench.copy("projector/input");
  at::Tensor states = bench.copy("projector/state");
  for (const Batch& batch : bench.batches(0, 50, 0.5F)) {
    const at::Tensor all = GruLayer(bench.tensors, "kb").all_states(batch).detach();
    at::Tensor entering = all.roll(1, 0);
    for (const int first : std::span(batch.offsets).first(batch.global_size))
      entering[first].zero_();
    const at::Tensor x = with_one(dropped_words(batch).mean(0));
    const at::Tensor h = with_one(entering.mean(0));
    inputs += x.outer(x) / std::pow(1e-4, 1.0 * batch.index / batch.count);
    states += h.outer(h) / std::pow(1e-2, 1.0 * batch.index / batch.count);
    stepper.sum_gradients(batch, {});
    stepper.update();
  }
  for (const auto& [path, sum] :
       {std::pair{"projector/input", inputs}, {"projector/state", states}}) {
    const at::Tensor projector = bench.copy(path);
    EXPECT_TRUE(projector.allclose(at::linalg_inv(sum), 1e-4, 1e-5)) << path;
    EXPECT_TRUE(projector.equal(projector.t()));
    EXPECT_GT(at::linalg_eigvalsh(projector).min().item<double>(), 0);
    EXPECT_LT(at::linalg_eigvalsh(projector).max().item<double>(), 1 + 1e-9);
  }
}

TEST(Owm, ShrinksAdamsUpdateAlongTheInput) {
  Bench bench("owm", 0);
  const Phase phase = bench.begin(0);
  const Batch batch = bench.batches(0, 50)[0];
  const auto joined = [](const at::Tensor& weight, const at::Tensor& bias) {
    return at::cat({weight, bias.unsqueeze(1)}, 1).to(at::kDouble);
  };
  const auto matrix = [&] {
    return joined(bench.copy("kb/weight_ih_l0"), bench.copy("kb/bias_ih_l0"));
  };
  const at::Tensor before = matrix();
  const auto gradients = bench.step(phase, batch).first;
  const at::Tensor gradient =
      joined(gradients.at("kb/weight_ih_l0"), gradients.at("kb/bias_ih_l0"));
  const at::Tensor adam = -0.01 * gradient / (gradient.abs() + 1e-8);
  const at::Tensor v = with_one(dropped_words(batch).mean(0));
  EXPECT_TRUE(
      close(floats_of((matrix() - before).mv(v)), floats_of(adam.mv(v) / (1 + v.dot(v))), 1e-4));
}

TEST(Srk, HasThePublishedSizeAndFreezesTheMostActive) {
  Bench bench("srk", 0, {"model.hidden=300"});
  bench.method->begin_task(bench.tensors, {0, Workshop::task(0), 300, Key()});
  std::int64_t parameters = 0;
  for (const std::string& path :
       bench.tensors.under(bench.method->phases(bench.tensors, 0)[0].trainable)) {
    parameters += bench.tensors[path].numel();
  }
  EXPECT_EQ(parameters, 3'403'502);
  for (const std::string side : {"activity/input", "activity/state"}) {
    EXPECT_THAT(floats_of(bench.copy(side + "/freedom")), testing::Each(1));
    bench.tensors[side + "/weighted"].copy_(
        uniform_tensor(bench.copy(side + "/total").sizes(), 1, Key()) + 1);
  }
  bench.method->begin_task(bench.tensors, {1, Workshop::task(1), 300, Key()});
  for (const auto& [side, zeros] :
       {std::pair<std::string, int>{"activity/input", 239}, {"activity/state", 399}}) {
    const at::Tensor frozen = bench.copy(side + "/freedom") == 0;
    const at::Tensor activity = bench.copy(side + "/weighted");
    EXPECT_EQ(frozen.sum().item<int>(), zeros);
    EXPECT_GT(activity.masked_select(frozen).min().item<double>(),
              activity.masked_select(frozen.logical_not()).max().item<double>());
  }
}

TEST(Srk, FrozenColumnsKeepTheirBitsWhileTheRestLearns) {
  const Bench first("srk", 1);
  const Bench second("srk", 2);
  for (const auto& [weight, side] : {std::pair{"krn/weight_ih_l0", "activity/input/freedom"},
                                     {"krn/weight_hh_l0", "activity/state/freedom"}}) {
    EXPECT_TRUE((first.copy(weight) != second.copy(weight)).any(0).equal(second.copy(side) != 0));
  }
  EXPECT_TRUE((first.copy("fln/weight_hh_l0") != second.copy("fln/weight_hh_l0"))
                  .any(0)
                  .all()
                  .item<bool>());
  EXPECT_TRUE(
      second.copy("activity/state/weighted")
          .allclose(first.copy("activity/state/total") + second.copy("activity/state/total")));
  EXPECT_THAT(floats_of(second.copy("krn/bias_ih_l0")), testing::Each(0));
}

TEST(Joint, ScoresEachReviewWithItsOwnTasksHead) {
  const Workshop workshop;
  const auto learner = workshop.learner("joint");
  const std::array tasks{&Workshop::task(0), &Workshop::task(1)};
  Recorder recorder(*learner);
  learner->learn(pool_tasks(tasks), 0, Key(), recorder);
  const auto score = [&](int task) {
    return accuracy(learner->predict(task, tasks.at(task)->dev), tasks.at(task)->dev);
  };
  EXPECT_NEAR((score(0) + score(1)) / 2,
              std::ranges::max(recorder.epochs, {}, &EpochRecord::dev_accuracy).dev_accuracy,
              1e-12);
  EXPECT_GT(std::min(score(0), score(1)), 0.6);
}

Findings masks_of(const std::string& method, const Names& assignments) {
  const Bench bench(method, 2, assignments);
  return bench.learner->findings({}, std::array{Key(0), Key(1)});
}

TEST(Masks, AreKansRandomStartUnlessItsEmbeddingCanMove) {
  const Findings random = masks_of("kan-random", {});
  EXPECT_THAT(random.changed_units, testing::Each(0));
  EXPECT_EQ(random.masks[0], std::string(19, '1'));
  EXPECT_EQ(masks_of("kan", {"kan.embedding_learning_rate=1e-9"}).masks, random.masks);
  for (const char* option : {"kan.embedding_learning_rate=1", "kan.embedding_scale=0.001"}) {
    EXPECT_GT(
        masks_of("kan", {option, "kan.compensate=true", "kan.shared_head=true"}).changed_units[1],
        0)
        << option;
  }
  EXPECT_EQ(masks_of("kan-random", {"kan.embedding_mean=5"}).masks[1], std::string(19, '1'));
}

}  // namespace
}  // namespace kan
