// A step's gradients against the paper's formulas, written the slow way. CTest runs the Ranks
// tests on 1, 2 and 3 ranks.
#include <ATen/TensorOperators.h>
#include <ATen/ops/linear.h>
#include <torch/csrc/autograd/autograd.h>

#include "gru/torch/stepper.hpp"
#include "kernels/dropout.hpp"
#include "support/oracle.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::floats_of;
using test::Workshop;
using test::world;

constexpr Key dropout_key(12);

/// KAN at the start of its second task, with a mask.
struct KanUnderTest {
  explicit KanUnderTest(Comm* group) : workshop({"kan.s_max=4"}, group) {
    for (const int task : {0, 1}) {
      method->begin_task(tensors,
                         {task, Workshop::task(task), Workshop::corpus().table.width, Key(task)});
    }
    tensors.set("tasks/1/mask", (tensors["tasks/1/embedding"] > 0).to(at::kFloat));
  }

  [[nodiscard]] std::vector<Batch> batches(const Documents& documents, int size) const {
    const Comm& group = workshop.engine->group();
    return make_batches(*workshop.engine, documents,
                        shard_epoch(documents, Key(), size, group.rank(), group.size()), 0.5F,
                        dropout_key);
  }

  Workshop workshop;
  std::unique_ptr<Method> method = find_neural_method("kan")(workshop.settings);
  Tensors tensors{*workshop.engine};
};

/// The mean loss and its gradients, in double precision and on one rank.
class Formulas {
 public:
  Formulas(const Tensors& tensors, const Phase& phase) : phase_(phase) {
    for (const std::string& path : tensors.under({"kb", "ac", "tasks"})) {
      weights_[path] = tensors[path].detach().to(at::kDouble).requires_grad_(true);
    }
    trainable_ = tensors.under(phase.trainable);
  }

  std::vector<at::Tensor> loss_and_gradients(const Batch& batch) {
    at::Tensor loss = weights_["kb/bias_ih_l0"].new_zeros({});
    for (int review = 0; review < batch.global_size; ++review) {
      const auto label = batch.labels[review].item<std::int64_t>();
      loss = loss - logits(batch, review).log_softmax(0)[label] / batch.global_size;
    }
    std::vector<at::Tensor> inputs;
    for (const std::string& path : trainable_) inputs.push_back(weights_[path]);
    std::vector<at::Tensor> result = torch::autograd::grad({loss}, inputs);
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (!trainable_[i].starts_with("kb/")) continue;
      const at::Tensor open_rows = weights_["tasks/1/mask"].detach().repeat({3}).unsqueeze(1);
      result[i] = result[i].reshape({open_rows.size(0), -1}) * open_rows;
    }
    result.push_back(loss);
    return result;
  }

 private:
  at::Tensor gru(const std::string& path, const at::Tensor& inputs) {
    return test::torch_gru(inputs,
                           {weights_[path + "/weight_ih_l0"], weights_[path + "/weight_hh_l0"],
                            weights_[path + "/bias_ih_l0"], weights_[path + "/bias_hh_l0"]});
  }

  at::Tensor logits(const Batch& batch, int review) {
    const int first = batch.offsets[review];
    const at::Tensor words =
        view_of(Workshop::corpus().table)
            .index_select(0, batch.rows.slice(0, first, batch.offsets[review + 1]))
            .to(at::kDouble);
    auto cells = words.accessor<double, 2>();
    for (int t = 0; t < words.size(0); ++t) {
      const std::uint32_t key = batch.dropout_keys[first + t].item<std::int32_t>();
      for (int k = 0; k < words.size(1); ++k) cells[t][k] *= dropout::factor(key, k, 0.5F);
    }
    const at::Tensor states = gru("kb", words);
    if (phase_.name == "mcl") {
      return at::linear(states[-1] * weights_["tasks/1/mask"], weights_["tasks/1/head/weight"],
                        weights_["tasks/1/head/bias"]);
    }
    const double s = 0.25 + (4 - 0.25) * batch.index / (batch.count - 1);
    const at::Tensor mask = (s * weights_["tasks/1/embedding"]).sigmoid();
    return at::linear(gru("ac/gru", states * mask)[-1], weights_["ac/head/weight"],
                      weights_["ac/head/bias"]);
  }

  const Phase& phase_;
  Names trainable_;
  std::map<std::string, at::Tensor> weights_;
};

TEST(Ranks, GiveTheFormulasGradientsInBothPhases) {
  KanUnderTest sharded(&world());
  const KanUnderTest whole(nullptr);
  // Batches of 7, 7 and 1: uneven shards, a short batch, and then empty shards.
  Documents documents;
  for (int i = 0; i < 15; ++i) documents.add(Workshop::task(1).train.tokens(i), i % 2);
  const auto shards = sharded.batches(documents, 7);
  const auto batches = whole.batches(documents, 7);
  ASSERT_EQ(shards.back().empty(), !world().leads());

  for (const Phase& phase : sharded.method->phases(sharded.tensors, 1)) {
    Tensors moments(*sharded.workshop.engine);
    Stepper stepper(*sharded.workshop.engine, sharded.tensors, phase, moments, 0.001, 0);
    for (std::size_t step = 0; step < batches.size(); ++step) {
      const bool last_rank = world().rank() == world().size() - 1;
      const StepReport report =
          stepper.sum_gradients(shards[step], {.stop = last_rank && step == 1})();
      const auto expected = Formulas(sharded.tensors, phase).loss_and_gradients(batches[step]);
      EXPECT_NEAR(report.loss, expected.back().item<double>(), 1e-6);
      EXPECT_EQ(report.requests.stop, step == 1);
      for (std::size_t i = 0; i < stepper.gradients().size(); ++i) {
        EXPECT_TRUE(test::close(floats_of(stepper.gradients()[i]), floats_of(expected[i])))
            << phase.name << ", step " << step << ", tensor " << i;
      }
      stepper.update();
    }
  }
}

TEST(Ranks, HoldTheSameBitsAndMatchOneRankClosely) {
  for (const std::string& method : test::continual_methods()) {
    const auto sharded = test::logits_after_two_tasks(Workshop({}, &world()), method);
    EXPECT_TRUE(test::close(sharded, test::logits_after_two_tasks(Workshop(), method), 1e-3))
        << method;
  }
}

TEST(Ranks, ShareOneRanksFailure) {
  const auto fail_on_the_last = [] {
    together(world(), [] {
      if (world().rank() == world().size() - 1) throw InputError("no such file");
    });
  };
  EXPECT_THAT(fail_on_the_last, test::refuses<SharedFailure>("no such file"));
  EXPECT_THAT(fail_on_the_last,
              testing::Throws<SharedFailure>(testing::Property(&SharedFailure::status, 2)));
}

TEST(Adam, FollowsItsTextbookForm) {
  KanUnderTest kan(nullptr);
  const Phase phase = kan.method->phases(kan.tensors, 1).back();
  Tensors moments(*kan.workshop.engine);
  Stepper stepper(*kan.workshop.engine, kan.tensors, phase, moments, 0.01, 0);
  const at::Tensor& weight = kan.tensors[kan.tensors.under(phase.trainable)[2]];
  at::Tensor expected = weight.detach().to(at::kDouble);
  at::Tensor first = 0 * expected;
  at::Tensor second = 0 * expected;
  int step = 0;
  for (const Batch& batch : kan.batches(Workshop::task(1).train, 50)) {
    stepper.sum_gradients(batch, {});
    const at::Tensor gradient = stepper.gradients()[2].to(at::kDouble);
    stepper.update();
    ++step;
    first = 0.9 * first + 0.1 * gradient;
    second = 0.999 * second + 0.001 * gradient.square();
    expected = expected - 0.01 * (first / (1 - std::pow(0.9, step))) /
                              ((second / (1 - std::pow(0.999, step))).sqrt() + 1e-8);
  }
  EXPECT_TRUE(test::close(floats_of(weight), floats_of(expected)));
}

}  // namespace
}  // namespace kan
