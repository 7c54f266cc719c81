#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "base/settings.hpp"
#include "base/state.hpp"
#include "gru/torch/engine.hpp"

namespace kan {

/// Float or double tensors by path, on an engine's device. All that a method changes lives in one
/// of these, so no method has code for saving.
class Tensors {
 public:
  explicit Tensors(Engine& engine) : engine_(&engine) {}

  /// Adds or replaces a tensor, from the host or the device.
  void set(const std::string& path, const at::Tensor& value);
  void erase(const std::string& group);

  const at::Tensor& operator[](const std::string& path) const;
  [[nodiscard]] bool has(const std::string& path) const { return tensors_.contains(path); }
  /// The paths that are one of `groups` or lie under one, in order.
  [[nodiscard]] Names under(const Names& groups) const;

  [[nodiscard]] std::vector<float> values(const std::string& path) const;

  /// Throws Error if a value is NaN or infinite, so that none is ever saved.
  [[nodiscard]] State save() const;
  void load(const State& state);

 private:
  Engine* engine_;
  std::map<std::string, at::Tensor> tensors_;
};

/// Starting values, drawn on the host so that every device and rank gets the same.
at::Tensor uniform_tensor(at::IntArrayRef shape, double bound, Key key);
at::Tensor normal_tensor(at::IntArrayRef shape, Key key);

/// Drawn again beyond two deviations.
at::Tensor truncated_normal_tensor(at::IntArrayRef shape, Key key);

Array<float> to_array(const at::Tensor& host);

}  // namespace kan
