#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "gru/torch/batch.hpp"
#include "gru/torch/tensors.hpp"

/// What methods are made of. Names, shapes and starting values are PyTorch's.
namespace kan {

void add_gru(Tensors& tensors, const std::string& path, int input, int hidden, Key key);
void add_linear(Tensors& tensors, const std::string& path, int input, int output, Key key);

at::Tensor linear(const Tensors& tensors, const std::string& path, const at::Tensor& input);

at::Tensor summed_cross_entropy(const at::Tensor& logits, const Batch& batch);

/// Scales `values` in place so that their norm is at most `largest`.
void clip_norm(const at::Tensor& values, double largest);

/// dropout::factor for each of `keys` and each column: [keys, width].
at::Tensor dropout_factors(const at::Tensor& keys, std::int64_t width, float rate);

/// The batch's word vectors as a GRU reads them, after dropout: [tokens, input].
at::Tensor dropped_words(const Batch& batch);

/// The batch's dropout on `values`, [reviews, width]. Each `use` drops other values.
at::Tensor review_dropout(const at::Tensor& values, const Batch& batch, int use);

/// The fused GRU as a differentiable layer. A method may replace any weight with a function of it.
struct GruLayer {
  GruLayer(const Tensors& tensors, const std::string& path);

  /// Over the batch's words, with its dropout: [reviews, hidden], at each one's last real token.
  [[nodiscard]] at::Tensor last_states(const Batch& batch) const;
  /// The same over `inputs`, [tokens, input], which get no dropout and no gradient.
  [[nodiscard]] at::Tensor last_states(const Batch& batch, const at::Tensor& inputs) const;
  /// Over the batch's words, with its dropout: [tokens, hidden].
  [[nodiscard]] at::Tensor all_states(const Batch& batch) const;
  /// The same over `inputs`, [tokens, input], which get the batch's dropout and no gradient.
  [[nodiscard]] at::Tensor all_states(const Batch& batch, const at::Tensor& inputs) const;

  /// Throws InputError unless the weights fit each other and inputs of that width.
  [[nodiscard]] GruShape shape(std::int64_t input) const;
  /// The kernel's call over `inputs`, [tokens, width]. The layer and the batch must outlive it.
  [[nodiscard]] GruCall call_on(const float* inputs, std::int64_t width, const Batch& batch) const;
  /// The same over the batch's words, with its dropout.
  [[nodiscard]] GruCall call_on_words(const Batch& batch) const;

  at::Tensor weight_ih, weight_hh, bias_ih, bias_hh;
  /// If defined, the rows that feed a unit whose value here is 0 get a gradient of zero.
  at::Tensor learning_units;
  Activation activation = Activation::tanh;
};

}  // namespace kan
