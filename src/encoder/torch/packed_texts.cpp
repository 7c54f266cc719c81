#include "encoder/torch/packed_texts.hpp"

#include <ATen/ops/tensor.h>

#include <algorithm>

namespace kan {

PackedTexts::PackedTexts(std::span<const TokenIds> batch, const TransformerWeights& weights,
                         at::ScalarType type,
                         const std::function<at::Tensor(const at::Tensor&)>& upload)
    : texts(std::ssize(batch)) {
  // The fused attention kernels want a mask's rows aligned.
  constexpr std::int64_t alignment = 16;
  for (const TokenIds text : batch)
    longest = std::max(longest, (std::ssize(text) + alignment - 1) / alignment * alignment);
  std::vector<std::int64_t> all_ids;
  std::vector<std::int64_t> all_positions;
  std::vector<std::int64_t> all_cells;
  std::vector<std::int64_t> all_starts;
  std::vector<std::int64_t> sources(texts * longest);
  std::vector<float> hidden(sources.size(), -INFINITY);
  for (std::int64_t row = 0; const TokenIds text : batch) {
    all_starts.push_back(std::ssize(all_ids));
    std::ranges::copy(weights.positions_of(text), std::back_inserter(all_positions));
    for (std::int64_t cell = longest * row++; const std::int32_t id : text) {
      sources[cell] = std::ssize(all_ids);
      hidden[cell] = 0;
      all_cells.push_back(cell++);
      all_ids.push_back(id);
    }
  }
  const auto indices = [&](const auto& values) {
    return upload(at::tensor(at::IntArrayRef(values)));
  };
  ids = indices(all_ids);
  positions = indices(all_positions);
  starts = indices(all_starts);
  cell_of_token = indices(all_cells);
  token_of_cell = indices(sources);
  mask = upload(at::tensor(at::ArrayRef(hidden)).to(type).view({texts, 1, 1, longest}));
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
