#include "papers/domains/doc.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/conv1d.h>
#include <ATen/ops/tensor.h>

#include "gru/torch/layers.hpp"
#include "papers/domains/domain_model.hpp"
#include "papers/domains/torch/benchmark.hpp"
#include "papers/domains/torch/doc_training.hpp"
#include "support/oracle.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

TEST(Doc, ThresholdsFollowTheMirroredGaussian) {
  EXPECT_NEAR(doc::threshold(std::array{1.0, 0.9, 0.9, 1.0}, 3), 0.788, 1e-3);
  Random random(Key(1));
  for (int trial = 0; trial < 100; ++trial) {
    const std::array shares{random.uniform(), 1 - random.uniform() / 10};
    const double alpha = 4 * random.uniform();
    // A higher threshold rejects all that a lower one does.
    EXPECT_THAT(doc::threshold(shares, alpha / 2),
                testing::AllOf(testing::Ge(doc::threshold(shares, alpha)), testing::Le(1)));
    EXPECT_GE(doc::threshold(shares, alpha), 0.5);
  }
}

TEST(Doc, PoolsEachReviewOverItsOwnWindowsAsConv1dWould) {
  const test::Workshop workshop;
  Settings settings = domain_settings();
  settings.load_toml("doc = { filters = 7, dense = 9 }\ntrain.max_epochs = 2", "test");
  const auto network = doc::make_network(settings, workshop.engine);
  Tensors tensors(*workshop.engine);
  tensors.set("tensors/embedding", normal_tensor({20, 6}, Key()));
  network->load(tensors.save());
  Task task{.classes = {"a", "b", "c"}};
  Random random(Key(2));
  for (int i = 0; i < 12; ++i) {
    std::vector<std::int32_t> rows(doc::widths.back() + random.below(3) * random.below(9));
    for (std::int32_t& row : rows) row = random.below(20);
    task.train.add(rows, i % 3);
  }
  task.dev = task.train;
  test::Recorder recorder(*network);
  network->learn(task, 0, Key(), recorder);

  const at::Tensor padding = tensors["tensors/embedding"][0];
  tensors.load(network->save().group("tensors"));
  EXPECT_TRUE(tensors["embedding"][0].equal(padding));
  std::vector<at::Tensor> expected;
  for (int i = 0; i < task.dev.size(); ++i) {
    const at::Tensor rows = at::tensor(at::ArrayRef(task.dev.tokens(i).data(), task.dev.length(i)));
    std::vector<at::Tensor> pooled;
    for (const std::string path : {"convolution/3", "convolution/4", "convolution/5"}) {
      const at::Tensor words = tensors["embedding"].index_select(0, rows).t();
      pooled.push_back(
          at::conv1d(words, tensors[path + "/weight"], tensors[path + "/bias"]).relu().amax(1));
    }
    expected.push_back(
        linear(tensors, "tasks/0/head", linear(tensors, "dense", at::cat(pooled)).relu()));
  }
  EXPECT_TRUE(
      test::close(network->predict(0, task.dev).values, test::floats_of(at::cat(expected))));
  Workspace workspace("");
  EXPECT_TRUE(
      test::close(doc::make_classifier(network->save())->logits(0, task.dev, workspace).values,
                  test::floats_of(at::cat(expected))));
}

TEST(OpenProtocol, CountsRejectionAsALabelUnlessEveryDomainIsSeen) {
  const std::vector<Verdict> verdicts{{0, 1, true}, {1, 0, false}, {1, 0, false}, {0, 1, true}};
  EXPECT_DOUBLE_EQ(open_macro_f1(verdicts, std::array{0, 1, 2, 3}, 2, 4), (2. / 3 + 0 + 0.5) / 3);
  EXPECT_DOUBLE_EQ(open_macro_f1(verdicts, std::array{0, 1, 1, 0}, 2, 2), 1);
}

}  // namespace
}  // namespace kan
