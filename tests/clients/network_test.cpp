#include "clients/aspects/network.hpp"

#include "support/scratch.hpp"

namespace kan::aspects {
namespace {

Network::Matrix drawn(Eigen::Index rows, Eigen::Index columns, Random& random) {
  return Network::Matrix::NullaryExpr(rows, columns,
                                      [&] { return static_cast<float>(0.4 * random.normal()); });
}

Network drawn_network(Random& random) {
  Network network(5, 3);
  for (Network::Matrix& part : network.parts) part = drawn(part.rows(), part.cols(), random);
  return network;
}

TEST(AspectNetwork, ItsGradientMatchesFiniteDifferences) {
  Random random(Key(4));
  for (const Labelling& labels :
       {Labelling{beginning}, Labelling{beginning, inside, outside, beginning}}) {
    Network network = drawn_network(random);
    const Network::Matrix words = drawn(5, std::ssize(labels), random);
    const std::array verdicts{Verdict{0, (labels.size() + 1) / 2, 2},
                              Verdict{labels.size() - 1, labels.size(), 0}};
    const auto loss = [&](Network& gradient) {
      Random dropout(Key(1));
      return Pass(network, words, &dropout).add_gradient(labels, 0.3F, verdicts, gradient);
    };
    Network gradient(5, 3);
    Network unused(5, 3);
    loss(gradient);
    for (std::size_t part = 0; part < Network::part_count; ++part) {
      for (Eigen::Index i = 0; i < network.parts[part].size(); ++i) {
        constexpr float step = 1e-3F;
        float& weight = network.parts[part](i);
        weight += step;
        const float above = loss(unused);
        weight -= 2 * step;
        const float below = loss(unused);
        weight += step;
        ASSERT_NEAR(gradient.parts[part](i), (above - below) / (2 * step), 2e-3)
            << part << " " << i;
      }
    }
  }
}

TEST(AspectNetwork, IsStoredWholeAndRefusedIfItDoesNotFit) {
  Random random(Key(5));
  const Network network = drawn_network(random);
  State state = network.save();
  EXPECT_TRUE(Network::load(state, 5).parts == network.parts);
  state = network.save();
  EXPECT_THAT([&] { Network::load(state, 1L << 40); }, test::refuses("do not fit"));
}

}  // namespace
}  // namespace kan::aspects
