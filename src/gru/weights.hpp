#pragma once

#include <string>
#include <vector>

#include "kernels/gru.hpp"
#include "kernels/linear.hpp"
#include "model/schema.hpp"

namespace kan {

struct GruWeights {
  Array<float> weight_ih, weight_hh, bias_ih, bias_hh;
  Activation activation = Activation::tanh;

  [[nodiscard]] std::int64_t hidden() const { return weight_hh.shape[1]; }
};

/// A stored model's tensors, for its classifier to take. The kernels trust their sizes and a file
/// may come from anywhere, so each is checked as it is taken. Throws InputError.
struct Weights {
  State tensors;
  std::vector<std::int64_t> classes;  ///< how many each task has
  std::int64_t input = 0;             ///< the word vectors' width

  [[nodiscard]] int tasks() const { return static_cast<int>(classes.size()); }
  [[nodiscard]] bool has(const std::string& path) const { return tensors.entries().contains(path); }

  /// Stands in a shape for any length but 0.
  static constexpr std::int64_t any = -1;

  Array<float> take(const std::string& path, const Shape& shape);
  GruWeights take_gru(const std::string& path);
  Linear take_linear(const std::string& path, std::int64_t inputs, std::int64_t outputs = any);
};

/// Multiplies each column of a matrix by its factor.
void scale_columns(Array<float>& matrix, const std::vector<float>& factors);

}  // namespace kan
