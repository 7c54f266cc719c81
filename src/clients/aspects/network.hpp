#pragma once

#include <Eigen/Core>
#include <array>
#include <optional>
#include <vector>
#include "base/random.hpp"
#include "base/state.hpp"
#include "clients/aspects/chain.hpp"

namespace kan::aspects {

/// A small network on a sentence's word vectors, which are the columns of a matrix. Two
/// convolutions give each word a state. That says whether the word is in an aspect, and an aspect's
/// sentiment comes from its own states and those that it attends to.
struct Network {
  using Matrix = Eigen::MatrixXf;
  /// Each is [outputs, inputs + 1], with the bias last. `distance` has a value for each offset.
  enum Part : std::uint8_t {
    input,
    near,
    far,
    tags,
    salience,
    distance,
    mix,
    sentiment,
    part_count
  };
  /// Words further than this from an aspect are equally far.
  static constexpr Eigen::Index reach = 20;

  /// Of zeros.
  Network(Eigen::Index width, Eigen::Index hidden);
  /// Throws InputError for tensors that do not fit.
  static Network load(State& state, Eigen::Index width);
  [[nodiscard]] State save() const;

  std::array<Matrix, part_count> parts;
};

/// The label that a sentence gives the aspect in these words, among `sentiment_classes`.
struct Verdict {
  std::size_t first = 0;
  std::size_t end = 0;
  int label = 0;
};

/// A network's pass over one sentence, which has a word or more. The network must outlive it.
class Pass {
 public:
  using Matrix = Network::Matrix;

  /// With `dropout`, a fifth of the hidden units are dropped.
  Pass(const Network& network, Matrix words, Random* dropout = nullptr);

  [[nodiscard]] std::vector<PerLabel> tag_scores() const;
  [[nodiscard]] Eigen::VectorXf sentiment_logits(std::size_t first, std::size_t end) const;

  /// Returns the verdicts' cross-entropy plus `tag_weight` times the labels', and adds its
  /// gradient.
  float add_gradient(const Labelling& labels, float tag_weight, std::span<const Verdict> verdicts,
                     Network& gradient) const;

 private:
  struct Layer {
    Matrix inputs;
    Matrix gate;  ///< 0 where a unit is off or dropped, and otherwise its scale
  };
  struct Judgement;

  [[nodiscard]] Judgement judge(std::size_t first, std::size_t end) const;
  float add_verdict(const Verdict& verdict, Network& gradient, Matrix& slopes) const;

  const Network& network_;
  std::array<Layer, 3> layers_;  ///< of the parts from `input` to `far`
  Matrix states_;
};

}  // namespace kan::aspects
