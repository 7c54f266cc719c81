#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "kernels/thread_pool.hpp"
#include "kernels/transformer.hpp"

namespace kan::test {

/// Random weights and texts, and their states by the textbook's formulas in double precision.
class RandomTransformer final : public TransformerWeights {
 public:
  explicit RandomTransformer(std::size_t width = 48, std::size_t heads = 3, std::size_t inner = 100)
      : shape_{width, heads, inner, /*layers=*/2, /*epsilon=*/1e-5F, /*vocabulary=*/50},
        words_(draw(shape_.vocabulary, width, 1)),
        positions_(draw(300, width, 0.3)),
        embedding_norm_(norm()) {
    for (std::size_t i = 0; i < shape_.layers; ++i) {
      layers_.push_back({dense(3 * width, width), dense(width, width), norm(), dense(inner, width),
                         dense(width, inner), norm()});
    }
    // Around every multiple that a kernel might round to.
    for (const int length : {1, 2, 7, 16, 17, 33, 65, 200}) {
      auto& text = texts_.emplace_back(length);
      for (std::int32_t& id : text) id = random_.below(shape_.vocabulary);
    }
  }

  [[nodiscard]] std::vector<TokenIds> texts() const { return {texts_.begin(), texts_.end()}; }

  /// The root of the mean squared distance of the texts' states from the right ones.
  [[nodiscard]] double error_of(const Transformer& transformer) const {
    const std::vector<float> found = transformer.run(texts(), Pooling::none).values;
    double squares = 0;
    for (std::size_t at = 0; const TokenIds text : texts()) {
      for (const Row& row : states_of(text)) {
        for (const double value : row) squares += std::pow(value - found.at(at++), 2);
      }
    }
    return std::sqrt(squares / static_cast<double>(found.size()));
  }

  [[nodiscard]] TransformerShape shape() const override { return shape_; }
  [[nodiscard]] Affine embedding_norm() const override { return embedding_norm_; }
  [[nodiscard]] LayerWeights layer(std::size_t index) const override { return layers_.at(index); }
  [[nodiscard]] Array<float> word_embeddings() const override { return words_; }
  void read_word(std::int32_t id, std::span<float> out) const override {
    std::copy_n(&words_.values[id * shape_.width], shape_.width, out.begin());
  }
  [[nodiscard]] const Array<float>& position_embeddings() const override { return positions_; }
  [[nodiscard]] std::vector<std::int32_t> positions_of(TokenIds text) const override {
    std::vector<std::int32_t> positions(text.size());
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }

 private:
  using Row = std::vector<double>;

  Array<float> draw(std::size_t rows, std::size_t columns, double spread, double mean = 0) {
    Array<float> drawn{{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)}, {}};
    for (std::size_t i = 0; i < rows * columns; ++i)
      drawn.values.push_back(static_cast<float>(mean + spread * random_.normal()));
    return drawn;
  }
  Affine dense(std::size_t outputs, std::size_t inputs) {
    return {draw(outputs, inputs, 1 / std::sqrt(inputs)), draw(1, outputs, 0.1).values};
  }
  Affine norm() {
    Array<float> gain = draw(1, shape_.width, 0.1, 1);
    gain.shape.erase(gain.shape.begin());
    return {gain, draw(1, shape_.width, 0.1).values};
  }

  static Row apply(const Affine& layer, const Row& in) {
    Row out;
    for (std::size_t i = 0; i < layer.bias.size(); ++i) {
      out.push_back(std::inner_product(in.begin(), in.end(), &layer.weight.values[i * in.size()],
                                       double{layer.bias[i]}));
    }
    return out;
  }

  [[nodiscard]] Row add_and_normalise(Row row, const Row& more, const Affine& norm) const {
    std::ranges::transform(row, more, row.begin(), std::plus());
    const auto width = static_cast<double>(row.size());
    const double mean = std::reduce(row.begin(), row.end()) / width;
    const double variance =
        std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width - mean * mean;
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = (row[i] - mean) / std::sqrt(variance + shape_.epsilon) * norm.weight.values[i] +
               norm.bias[i];
    }
    return row;
  }

  [[nodiscard]] Row attend(const Row& own, const std::vector<Row>& all) const {
    const std::size_t size = shape_.width / shape_.heads;
    Row mixed(shape_.width);
    for (std::size_t first = 0; first < shape_.width; first += size) {
      double total = 0;
      for (const Row& other : all) {
        const double weight = std::exp(
            std::inner_product(&own[first], &own[first + size], &other[shape_.width + first], 0.0) /
            std::sqrt(size));
        total += weight;
        for (std::size_t i = first; i < first + size; ++i)
          mixed[i] += weight * other[2 * shape_.width + i];
      }
      for (std::size_t i = first; i < first + size; ++i) mixed[i] /= total;
    }
    return mixed;
  }

  [[nodiscard]] std::vector<Row> states_of(TokenIds text) const {
    const auto row_of = [&](const Array<float>& table, std::size_t index) {
      const auto row = std::span(table.values).subspan(index * shape_.width, shape_.width);
      return Row(row.begin(), row.end());
    };
    std::vector<Row> states;
    for (const std::int32_t id : text) {
      states.push_back(add_and_normalise(row_of(words_, id), row_of(positions_, states.size()),
                                         embedding_norm_));
    }
    for (const LayerWeights& layer : layers_) {
      std::vector<Row> projected;
      projected.reserve(states.size());
      for (const Row& state : states) projected.push_back(apply(layer.attention_in, state));
      for (std::size_t i = 0; i < states.size(); ++i) {
        const Row middle =
            add_and_normalise(apply(layer.attention_out, attend(projected[i], projected)),
                              states[i], layer.attention_norm);
        Row expanded = apply(layer.expand, middle);
        for (double& value : expanded) value *= std::erfc(-value * M_SQRT1_2) / 2;
        states[i] = add_and_normalise(apply(layer.contract, expanded), middle, layer.output_norm);
      }
    }
    return states;
  }

  Random random_{Key(5)};
  TransformerShape shape_;
  Array<float> words_, positions_;
  Affine embedding_norm_;
  std::vector<LayerWeights> layers_;
  std::vector<std::vector<std::int32_t>> texts_;
};

}  // namespace kan::test
