#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <vector>

#include "kernels/cuda/graphed_gru.hpp"

namespace kan::test {

/// Runs the GPU's GRU on the host, as strictly as a GPU would: a graph replays the arguments that
/// it recorded, new memory is garbage, cells run in no helpful order, and products follow cuBLAS's
/// layout and limits.
class HostQueue {
 public:
  void* reserve(int slot, std::size_t bytes) {
    EXPECT_EQ(recording_, nullptr);
    std::vector<float>& buffer = buffers_[slot];
    if (bytes > buffer.size() * sizeof(float)) {
      graphs_.clear();
      buffer = std::vector<float>(bytes / sizeof(float), NAN);
    }
    return buffer.data();
  }

  template <typename Cell>
  void launch(std::size_t count, const Cell& cell) {
    static_assert(std::is_trivially_copyable_v<Cell> && sizeof(Cell) < 4000, "a kernel's argument");
    EXPECT_GT(count, 0);
    enqueue([count, cell] {
      for (std::size_t i = count; i-- > 0;) cell(i);
    });
  }

  void multiply(const Gemm& gemm) {
    EXPECT_GE(gemm.left_stride, gemm.transpose_left ? gemm.k : gemm.m);
    EXPECT_GE(gemm.right_stride, gemm.transpose_right ? gemm.n : gemm.k);
    EXPECT_GE(gemm.out_stride, gemm.m);
    enqueue([gemm] { compute(gemm); });
  }

  template <typename Body>
  void replay(const GraphKey& key, const Body& body) {
    if (!graphs_.contains(key)) {
      recording_ = &graphs_[key];
      body();
      recording_ = nullptr;
    }
    for (const auto& work : graphs_[key]) work();
  }

 private:
  using Graph = std::vector<std::function<void()>>;

  void enqueue(const std::function<void()>& work) {
    recording_ != nullptr ? recording_->push_back(work) : work();
  }

  static void compute(const Gemm& gemm) {
    const auto at = [](const float* matrix, int stride, bool transposed, int row, int column) {
      return transposed ? matrix[row * stride + column] : matrix[column * stride + row];
    };
    for (int column = 0; column < gemm.n; ++column) {
      for (int row = 0; row < gemm.m; ++row) {
        float& out = gemm.out[column * gemm.out_stride + row];
        float sum = gemm.keep == 0 ? 0 : gemm.keep * out;
        for (int k = 0; k < gemm.k; ++k) {
          sum += at(gemm.left, gemm.left_stride, gemm.transpose_left, row, k) *
                 at(gemm.right, gemm.right_stride, gemm.transpose_right, k, column);
        }
        out = sum;
      }
    }
  }

  std::map<int, std::vector<float>> buffers_;
  std::map<GraphKey, Graph> graphs_;
  Graph* recording_ = nullptr;
};

}  // namespace kan::test
