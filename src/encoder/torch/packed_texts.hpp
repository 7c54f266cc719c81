#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "kernels/transformer.hpp"

namespace kan {

/// A batch's tokens lie end to end. Only attention may need them as a padded grid, [texts,
/// longest].
struct PackedTexts {
  /// The grid and its mask are made only if `mask_type` is given.
  PackedTexts(std::span<const TokenIds> batch, const TransformerWeights& weights,
              std::optional<at::ScalarType> mask_type,
              const std::function<at::Tensor(const at::Tensor&)>& upload);

  /// From queries, keys and values side by side, [tokens, 3 width], to [3, texts, heads, longest,
  /// width / heads].
  [[nodiscard]] at::Tensor to_grid(const at::Tensor& projected, std::int64_t heads) const;
  /// From attention's result on the grid to [tokens, width].
  [[nodiscard]] at::Tensor from_grid(const at::Tensor& mixed) const;

  std::int64_t texts;
  std::int64_t longest = 0;
  at::Tensor ids, positions;
  at::Tensor bounds;  ///< where each text starts and the last one ends, in 32 bits
  at::Tensor cell_of_token, token_of_cell, mask;
};

}  // namespace kan
