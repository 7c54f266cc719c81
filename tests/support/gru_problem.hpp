#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/random.hpp"
#include "kernels/comparison.hpp"

namespace kan::test {

struct GruCase {
  int input;
  int hidden;
  std::vector<int> lengths;
  GruOutput output = GruOutput::last_state;
  float dropout = 0;
  bool closes_units = false;
  bool looks_up = true;
  Activation activation = Activation::tanh;
};

/// Odd widths, lengths of 1 and 256, ties, more rows than a bundle, and then random mixtures.
inline std::vector<GruCase> gru_cases() {
  std::vector<GruCase> cases{
      {1, 1, {1}},
      {300, 300, {1, 256, 7, 7, 30, 1, 7, 12, 2}, GruOutput::last_state, 0.5F, true},
      {16, 48, {3, 3, 3}, GruOutput::all_states},
      {5, 7, std::vector(150, 2)}};
  Random random(Key(10));
  for (int i = 0; i < 16; ++i) {
    std::vector<int> lengths(1 + random.below(20));
    for (int& length : lengths) length = 1 + random.below(35);
    cases.push_back({1 + random.below(50), 1 + random.below(70), lengths,
                     i % 2 == 0 ? GruOutput::last_state : GruOutput::all_states,
                     i % 3 == 0 ? 0.3F : 0, i % 4 < 2, i % 5 != 0,
                     i % 8 < 6 ? Activation::tanh : Activation::leaky_clip});
  }
  return cases;
}

/// The output, then the gradients of weight_ih, weight_hh, bias_ih and bias_hh.
using GruResult = std::array<std::vector<float>, 5>;

/// Random host buffers for a case.
struct GruProblem {
  explicit GruProblem(const GruCase& given) : spec(given), offsets(given.lengths.size() + 1) {
    std::partial_sum(spec.lengths.begin(), spec.lengths.end(), offsets.begin() + 1);
    Random random(Key(1).with(offsets.back()));
    const auto draw = [&](int count, double bound) {
      std::vector<float> values(count);
      for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
      return values;
    };
    const int gates = 3 * spec.hidden;
    const double bound = 2 / std::sqrt(spec.hidden);
    weights = {draw(gates * spec.input, bound), draw(gates * spec.hidden, bound),
               draw(gates, bound), draw(gates, bound)};
    table_rows = spec.looks_up ? 23 : offsets.back();
    table = draw(table_rows * spec.input, 1);
    for (int token = 0; token < offsets.back(); ++token) {
      rows.push_back(spec.looks_up ? random.below(table_rows) : token);
      keys.push_back(static_cast<std::uint32_t>(random.bits()));
    }
    for (int unit = 0; unit < spec.hidden; ++unit) {
      learning.push_back(spec.closes_units && random.below(2) == 0 ? 0 : 1);
    }
    output_gradient = draw(call(false).output_rows() * spec.hidden, 1);
  }

  /// `place` maps a host buffer to where the kernel should read it.
  template <typename Place>
  [[nodiscard]] GruCall call(bool keep_tape, const Place& place) const {
    return {.input = spec.input,
            .hidden = spec.hidden,
            .activation = spec.activation,
            .weights = {place(weights[0]), place(weights[1]), place(weights[2]), place(weights[3])},
            .learning_units = spec.closes_units ? place(learning) : nullptr,
            .offsets = offsets,
            .table = place(table),
            .table_rows = table_rows,
            .rows = spec.looks_up ? place(rows) : nullptr,
            .dropout_keys = spec.dropout > 0 ? place(keys) : nullptr,
            .dropout_rate = spec.dropout,
            .output = spec.output,
            .keep_tape = keep_tape};
  }

  [[nodiscard]] GruCall call(bool keep_tape) const {
    return call(keep_tape, [](const auto& buffer) { return buffer.data(); });
  }

  /// Filled with NaN, so that anything a kernel leaves unwritten shows.
  [[nodiscard]] GruResult blank_result() const {
    GruResult result{std::vector(output_gradient.size(), NAN)};
    for (std::size_t i = 0; i < 4; ++i) result.at(i + 1).assign(weights.at(i).size(), NAN);
    return result;
  }

  [[nodiscard]] GruResult solve(Gru& gru) const {
    GruResult result = blank_result();
    gru.forward(call(true), result[0].data());
    gru.backward(output_gradient.data(),
                 {result[1].data(), result[2].data(), result[3].data(), result[4].data()});
    return result;
  }

  /// The same on a device.
  [[nodiscard]] GruResult solve(Gru& gru, DeviceMemory& memory) const {
    const auto place = [&]<typename Number>(const std::vector<Number>& host) {
      return static_cast<Number*>(memory.upload(host.data(), host.size() * sizeof(Number)));
    };
    GruResult result = blank_result();
    std::array<float*, 5> out{};
    std::ranges::transform(result, out.begin(), place);
    gru.forward(call(true, place), out[0]);
    gru.backward(place(output_gradient), {out[1], out[2], out[3], out[4]});
    for (std::size_t i = 0; i < out.size(); ++i)
      memory.download(result.at(i).data(), out.at(i), result.at(i).size() * sizeof(float));
    return result;
  }

  [[nodiscard]] std::vector<float> predict(Gru& gru) const {
    std::vector<float> output = blank_result()[0];
    gru.forward(call(false), output.data());
    return output;
  }

  GruCase spec;
  std::vector<std::int32_t> offsets, rows;
  std::vector<std::uint32_t> keys;
  std::array<std::vector<float>, 4> weights;
  std::vector<float> table, learning, output_gradient;
  int table_rows;
};

constexpr double float_tolerance = 2e-5;
constexpr double ten_bit_tolerance = 3e-3;

/// Equal to float precision, relative to the largest value. Expected zeros must be exact.
inline testing::AssertionResult close(const std::vector<float>& found,
                                      const std::vector<float>& expected,
                                      double tolerance = float_tolerance) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double scale = 0;
  for (const float value : expected) scale = std::max<double>(scale, std::abs(value));
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= (expected[i] == 0 ? 0 : tolerance * scale))) {
      return testing::AssertionFailure()
             << "[" << i << "] is " << found[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult close(const GruResult& found, const GruResult& expected,
                                      double tolerance = float_tolerance) {
  for (std::size_t part = 0; part < found.size(); ++part) {
    if (auto result = close(found.at(part), expected.at(part), tolerance); !result) {
      return result << " in part " << part;
    }
  }
  return testing::AssertionSuccess();
}

/// For operands of ten bits. Rounding can carry a value across a kink of the leaky clip, where the
/// slope jumps, so those gradients get more room.
inline testing::AssertionResult close_in_ten_bits(const GruResult& found, const GruResult& expected,
                                                  Activation activation) {
  if (auto output = close(found[0], expected[0], ten_bit_tolerance); !output) return output;
  return close(found, expected, activation == Activation::tanh ? ten_bit_tolerance : 0.15);
}

}  // namespace kan::test
