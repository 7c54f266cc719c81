#include "clients/aspects/network.hpp"
#include <algorithm>
#include "clients/stored.hpp"

namespace kan::aspects {

namespace {

using Floats = Network::Matrix;
using Eigen::Index;

constexpr std::array part_names{"input",    "near",     "far", "tags",
                                "salience", "distance", "mix", "sentiment"};

Floats affine(const Floats& layer, const Floats& inputs) {
  return (layer.leftCols(inputs.rows()) * inputs).colwise() + layer.col(inputs.rows());
}

void add_layer_gradient(Floats& gradient, const Floats& inputs, const Floats& slopes) {
  gradient.leftCols(inputs.rows()).noalias() += slopes * inputs.transpose();
  gradient.col(inputs.rows()) += slopes.rowwise().sum();
}

/// Adds to a part's gradient, and returns the slopes of its inputs.
Floats back_through(const Network& network, Network::Part part, const Floats& inputs,
                    const Floats& slopes, Network& gradient) {
  add_layer_gradient(gradient.parts[part], inputs, slopes);
  return network.parts[part].leftCols(inputs.rows()).transpose() * slopes;
}

/// Each word's state between those of its two neighbours.
Floats with_neighbours(const Floats& states) {
  const Index hidden = states.rows();
  const Index rest = states.cols() - 1;
  Floats window = Floats::Zero(3 * hidden, states.cols());
  window.topRightCorner(hidden, rest) = states.leftCols(rest);
  window.middleRows(hidden, hidden) = states;
  window.bottomLeftCorner(hidden, rest) = states.rightCols(rest);
  return window;
}

void add_from_neighbours(const Floats& window, Floats& slopes) {
  const Index hidden = slopes.rows();
  const Index rest = slopes.cols() - 1;
  slopes.leftCols(rest) += window.topRightCorner(hidden, rest);
  slopes += window.middleRows(hidden, hidden);
  slopes.rightCols(rest) += window.bottomLeftCorner(hidden, rest);
}

Eigen::VectorXf softmax_of(const Eigen::VectorXf& logits) {
  const Eigen::VectorXf powers = (logits.array() - logits.maxCoeff()).exp();
  return powers / powers.sum();
}

/// Turns logits into the slopes of their cross-entropy, and returns that.
float take_loss(Eigen::Ref<Eigen::VectorXf> logits, int label) {
  logits = softmax_of(logits);
  const float loss = -std::log(std::max(logits[label], 1e-30F));
  logits[label] -= 1;
  return loss;
}

/// The column of `distance` for a word, which is the middle one inside the aspect.
Index offset_of(Index word, std::size_t first, std::size_t end) {
  const Index nearest = std::clamp(word, static_cast<Index>(first), static_cast<Index>(end) - 1);
  return std::clamp(word - nearest, -Network::reach, Network::reach) + Network::reach;
}

}  // namespace

Network::Network(Index width, Index hidden)
    : parts{Matrix::Zero(hidden, width + 1),      Matrix::Zero(hidden, 3 * hidden + 1),
            Matrix::Zero(hidden, 3 * hidden + 1), Matrix::Zero(label_count, hidden + 1),
            Matrix::Zero(1, hidden + 1),          Matrix::Zero(1, 2 * reach + 1),
            Matrix::Zero(hidden, 2 * hidden + 1), Matrix::Zero(3, hidden + 1)} {}

// Eigen keeps a matrix by columns, so each is stored as its transpose.
Network Network::load(State& state, Index width) {
  // This bounds the size by what the file holds.
  const Shape square = state.get<Array<float>>(part_names[near]).shape;
  const Shape wide = state.get<Array<float>>(part_names[input]).shape;
  if (square.size() != 2 || square[1] < 1 || square[0] != 3 * square[1] + 1 || wide.size() != 2 ||
      wide[0] - 1 != width || wide[1] != square[1])
    throw InputError("its layers do not fit each other");
  Network network(width, square[1]);
  for (std::size_t part = 0; part < part_count; ++part) {
    Matrix& own = network.parts[part];
    std::ranges::copy(analytic::take<float>(state, part_names[part], {own.cols(), own.rows()}),
                      own.data());
  }
  return network;
}

State Network::save() const {
  State state;
  for (std::size_t part = 0; part < part_count; ++part) {
    const Matrix& own = parts[part];
    analytic::put(state, part_names[part], std::vector(own.data(), own.data() + own.size()),
                  own.rows());
  }
  return state;
}

Pass::Pass(const Network& network, Matrix words, Random* dropout) : network_(network) {
  constexpr float kept = 0.8F;
  const auto activate = [&](Network::Part part, Matrix inputs) -> Matrix {
    const Matrix outputs = affine(network.parts[part], inputs);
    Layer& layer = layers_[part] = {std::move(inputs), (outputs.array() > 0).cast<float>()};
    for (Index i = 0; dropout != nullptr && i < layer.gate.size(); ++i)
      layer.gate(i) *= dropout->uniform() < kept ? 1 / kept : 0;
    return outputs.cwiseProduct(layer.gate);
  };
  states_ = activate(Network::input, std::move(words));
  for (const auto part : {Network::near, Network::far})
    states_ += activate(part, with_neighbours(states_));
}

std::vector<PerLabel> Pass::tag_scores() const {
  const Matrix logits = affine(network_.parts[Network::tags], states_);
  std::vector<PerLabel> scores;
  for (const auto& word : logits.colwise())
    scores.push_back({word[outside], word[beginning], word[inside]});
  return scores;
}

struct Pass::Judgement {
  Eigen::VectorXf attention;
  Matrix joined;  ///< the mean of the aspect's states, and then the attended ones
  Matrix mixed;
  Eigen::VectorXf logits;
};

Pass::Judgement Pass::judge(std::size_t first, std::size_t end) const {
  Eigen::VectorXf scores = affine(network_.parts[Network::salience], states_).transpose();
  for (Index word = 0; word < scores.size(); ++word)
    scores[word] += network_.parts[Network::distance](offset_of(word, first, end));
  Judgement found{softmax_of(scores), Matrix(2 * states_.rows(), 1)};
  found.joined << states_.middleCols(static_cast<Index>(first), static_cast<Index>(end - first))
                      .rowwise()
                      .mean(),
      states_ * found.attention;
  found.mixed = affine(network_.parts[Network::mix], found.joined).cwiseMax(0);
  found.logits = affine(network_.parts[Network::sentiment], found.mixed);
  return found;
}

Eigen::VectorXf Pass::sentiment_logits(std::size_t first, std::size_t end) const {
  return judge(first, end).logits;
}

float Pass::add_verdict(const Verdict& verdict, Network& gradient, Matrix& slopes) const {
  auto [attention, joined, mixed, errors] = judge(verdict.first, verdict.end);
  const float loss = take_loss(errors, verdict.label);
  const Matrix of_mixed = back_through(network_, Network::sentiment, mixed, errors, gradient)
                              .cwiseProduct((mixed.array() > 0).cast<float>().matrix());
  const Eigen::VectorXf of_joined =
      back_through(network_, Network::mix, joined, of_mixed, gradient);
  const Index hidden = states_.rows();
  const auto length = static_cast<Index>(verdict.end - verdict.first);
  slopes.middleCols(static_cast<Index>(verdict.first), length).colwise() +=
      of_joined.head(hidden) / static_cast<float>(length);
  slopes += of_joined.tail(hidden) * attention.transpose();
  const Eigen::VectorXf of_attention = states_.transpose() * of_joined.tail(hidden);
  const Matrix of_scores =
      (attention.array() * (of_attention.array() - attention.dot(of_attention))).transpose();
  for (Index word = 0; word < of_scores.size(); ++word)
    gradient.parts[Network::distance](offset_of(word, verdict.first, verdict.end)) +=
        of_scores(word);
  slopes += back_through(network_, Network::salience, states_, of_scores, gradient);
  return loss;
}

float Pass::add_gradient(const Labelling& labels, float tag_weight,
                         std::span<const Verdict> verdicts, Network& gradient) const {
  Matrix errors = affine(network_.parts[Network::tags], states_);
  float loss = 0;
  for (Index word = 0; word < errors.cols(); ++word)
    loss += tag_weight * take_loss(errors.col(word), labels[word]);
  Matrix slopes = back_through(network_, Network::tags, states_, tag_weight * errors, gradient);
  for (const Verdict& verdict : verdicts) loss += add_verdict(verdict, gradient, slopes);
  for (const auto part : {Network::far, Network::near}) {
    const auto& [inputs, gate] = layers_[part];
    add_from_neighbours(back_through(network_, part, inputs, slopes.cwiseProduct(gate), gradient),
                        slopes);
  }
  const auto& [words, gate] = layers_[Network::input];
  add_layer_gradient(gradient.parts[Network::input], words, slopes.cwiseProduct(gate));
  return loss;
}

}  // namespace kan::aspects
