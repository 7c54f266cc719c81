#include "kernels/cpu/byte_matrix.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace kan::cpu {

ByteMatrix::ByteMatrix(std::span<const std::int8_t> weights, std::size_t outputs,
                       const TransformerSimd& simd)
    : simd_(simd),
      outputs_(outputs),
      inputs_(weights.size() / outputs),
      depth_((inputs_ + strip_depth - 1) / strip_depth * strip_depth) {
  const std::size_t lanes = simd.lanes;
  const std::size_t width = panel_vectors * lanes;
  const std::size_t words = (outputs + width - 1) / width * width * depth_ / 4;
  auto* const packed = reinterpret_cast<std::int8_t*>(panels_.reserve(words));
  std::vector<std::int8_t> row(depth_);
  for (std::size_t output = 0; output < outputs; ++output) {
    std::ranges::copy(weights.subspan(output * inputs_, inputs_), row.begin());
    const std::size_t column = output % width;
    std::int8_t* const own = packed + (output - column) * depth_ +
                             column / lanes * strip_depth * lanes + column % lanes * 4;
    for (std::size_t k = 0; k < depth_; k += 4)
      std::memcpy(own + k / strip_depth * strip_depth * width + k % strip_depth * lanes, &row[k],
                  4);
  }
}

void ByteMatrix::multiply(const void* rows, std::size_t count, float* sums) const {
  const std::size_t width = panel_vectors * simd_.lanes;
  const auto* const packed = reinterpret_cast<const std::int8_t*>(panels_.data());
  for (std::size_t first = 0; first < outputs_; first += width) {
    simd_.multiply_bytes({static_cast<const std::uint8_t*>(rows), count, inputs_, outputs_,
                          packed + first * depth_, std::min(width, outputs_ - first),
                          sums + first});
  }
}

}  // namespace kan::cpu
