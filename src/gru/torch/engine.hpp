#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "comm/comm.hpp"
#include "kernels/gru.hpp"
#include "kernels/step_kernels.hpp"
#include "kernels/torch/failures.hpp"
#include "model/learning/task.hpp"

namespace kan {

/// A host copy on its way. Calling it waits for the copy, and for all work queued before it.
using Download = std::function<at::Tensor()>;

/// All that differs between training on a CPU and on a GPU. It belongs to one thread.
class Engine {
 public:
  Engine(at::Tensor table, Comm& group);
  virtual ~Engine() = default;

  /// The word vectors, on the engine's device.
  [[nodiscard]] const at::Tensor& table() const { return table_; }
  /// The new one must stay unchanged while it is in use.
  void use_table(const EmbeddingTable& table);
  [[nodiscard]] Comm& group() const { return group_; }

  /// A GRU with its workspace, which returns to the engine when its last holder lets go.
  std::shared_ptr<Gru> borrow_gru(const GruShape& shape);
  /// Of the kernel that serves this shape. Shapes with the same name share their GRUs.
  virtual std::string gru_name(const GruShape& shape) = 0;
  /// The names of the GRUs that were borrowed since the last call.
  std::set<std::string> take_gru_names() { return std::exchange(borrowed_, {}); }

  /// Null if every step must go through LibTorch.
  [[nodiscard]] virtual StepKernels* step_kernels() = 0;

  /// Sums a contiguous float tensor over the group, in place.
  virtual void sum(const at::Tensor& values) = 0;

  /// The same, while later work goes on. `values` are not to be touched until `finish_sums`.
  virtual void start_sum(const at::Tensor& values) = 0;
  virtual void finish_sums() = 0;

  virtual at::Tensor upload(const at::Tensor& host) = 0;

  /// The only way to read from the device, because it is the only wait with a deadline.
  virtual Download download(const at::Tensor& values) = 0;

 private:
  virtual std::unique_ptr<Gru> make_gru(const GruShape& shape) = 0;

  at::Tensor table_;
  Comm& group_;
  std::map<std::string, std::vector<std::shared_ptr<Gru>>> grus_;
  std::set<std::string> borrowed_;
};

/// A host tensor that shares the table's memory.
at::Tensor view_of(const EmbeddingTable& table);

}  // namespace kan
