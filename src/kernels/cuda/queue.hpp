#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/cuda/cells.hpp"
#include "kernels/gru.hpp"

/// The GPU's GRUs are templates over a `Queue`, which runs work in order: on a GPU or, in the
/// tests, on the host. A queue has those of these members that its GRU uses:
///
///     void* reserve(slot, bytes)    a lasting buffer; growing one forgets every graph
///     launch(count, cell)           calls the cell with each number below `count`
///     launch_blocks(count, kernel)  see cluster/layout.hpp
///     multiply(Gemm), multiply(HalfGemm)
///     replay(key, body)             runs `body`, or what an earlier body with that key enqueued
namespace kan {

/// out = op(left) op(right) + keep * out, in BLAS's column-major terms.
struct Gemm {
  bool transpose_left, transpose_right;
  int m, n, k;
  const float* left;
  int left_stride;
  const float* right;
  int right_stride;
  float keep;
  float* out;
  int out_stride;
};

/// out = op(left) op(right) for fp16 operands, summed in fp32. `out` has no gaps.
struct HalfGemm {
  bool transpose_left, transpose_right;
  int m, n, k;
  const void* left;
  int left_stride;
  const void* right;
  int right_stride;
  void* out;
  bool half_out;  ///< otherwise `out` is fp32
};

using GraphKey = std::array<int, 5>;

/// The call's sequences, longest first.
inline void sort_rows(const GruCall& call, std::vector<cells::Row>& rows) {
  rows.clear();
  for (int i = 0; i < call.sequences(); ++i)
    rows.push_back({call.offsets[i], call.offsets[i + 1] - call.offsets[i], i});
  std::ranges::stable_sort(rows, std::greater(), &cells::Row::length);
}

}  // namespace kan
