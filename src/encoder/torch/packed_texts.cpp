#include "encoder/torch/packed_texts.hpp"

#include <ATen/ops/tensor.h>

#include <algorithm>

namespace kan {

PackedTexts::PackedTexts(std::span<const TokenIds> batch, const TransformerWeights& weights,
                         std::optional<at::ScalarType> mask_type,
                         const std::function<at::Tensor(const at::Tensor&)>& upload)
    : texts(std::ssize(batch)) {
  const auto uploaded = [&](const auto& values) {
    return upload(at::tensor(at::ArrayRef(values)));
  };
  std::vector<std::int64_t> all_ids;
  std::vector<std::int64_t> all_positions;
  std::vector<std::int32_t> all_bounds{0};
  for (const TokenIds text : batch) {
    std::ranges::copy(text, std::back_inserter(all_ids));
    std::ranges::copy(weights.positions_of(text), std::back_inserter(all_positions));
    all_bounds.push_back(static_cast<std::int32_t>(all_ids.size()));
    longest = std::max<std::int64_t>(longest, std::ssize(text));
  }
  ids = uploaded(all_ids);
  positions = uploaded(all_positions);
  bounds = uploaded(all_bounds);
  if (!mask_type) return;

  // The fused attention kernels want a mask's rows aligned.
  constexpr std::int64_t alignment = 16;
  longest = (longest + alignment - 1) / alignment * alignment;
  std::vector<std::int64_t> cells;
  std::vector<std::int64_t> sources(texts * longest);
  std::vector<float> hidden(sources.size(), -INFINITY);
  for (std::int64_t row = 0; row < texts; ++row) {
    for (std::int64_t cell = longest * row; std::ssize(cells) < all_bounds[row + 1]; ++cell) {
      sources[cell] = std::ssize(cells);
      hidden[cell] = 0;
      cells.push_back(cell);
    }
  }
  cell_of_token = uploaded(cells);
  token_of_cell = uploaded(sources);
  mask = upload(at::tensor(at::ArrayRef(hidden)).to(*mask_type).view({texts, 1, 1, longest}));
}

at::Tensor PackedTexts::to_grid(const at::Tensor& projected, std::int64_t heads) const {
  return projected.index_select(0, token_of_cell)
      .view({texts, longest, 3, heads, -1})
      .permute({2, 0, 3, 1, 4});
}

at::Tensor PackedTexts::from_grid(const at::Tensor& mixed) const {
  return mixed.transpose(1, 2).reshape({texts * longest, -1}).index_select(0, cell_of_token);
}

}  // namespace kan
