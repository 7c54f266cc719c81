#include "neural/tensors.hpp"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

namespace kan {
namespace {

std::span<float> values_of(const at::Tensor& host) {
  return {host.data_ptr<float>(), static_cast<std::size_t>(host.numel())};
}

template <typename Draw>
at::Tensor draw_tensor(at::IntArrayRef shape, Key key, const Draw& draw) {
  at::Tensor tensor = at::empty(shape);
  Random random(key);
  for (float& value : values_of(tensor)) value = static_cast<float>(draw(random));
  return tensor;
}

}  // namespace

void Tensors::set(const std::string& path, const at::Tensor& value) {
  tensors_[path] = value.is_cpu() ? engine_->upload(value.detach()) : value.detach();
}

void Tensors::erase(const std::string& group) {
  for (const std::string& path : under({group})) tensors_.erase(path);
}

const at::Tensor& Tensors::operator[](const std::string& path) const {
  const auto found = tensors_.find(path);
  if (found == tensors_.end()) throw InputError("the model has no tensor {}", quote(path));
  return found->second;
}

Names Tensors::under(const Names& groups) const {
  Names paths;
  for (const auto& entry : tensors_) {
    const auto holds = [&](const std::string& group) {
      return (entry.first + "/").starts_with(group + "/");
    };
    if (std::ranges::any_of(groups, holds)) paths.push_back(entry.first);
  }
  return paths;
}

State Tensors::save() const {
  State state;
  for (const auto& [path, tensor] : tensors_) {
    Array<float> array = to_array(engine_->download(tensor)());
    std::size_t finite = 0;
    for (const float value : array.values) finite += std::isfinite(value) ? 1 : 0;
    if (finite < array.values.size()) {
      throw Error("{} is no longer finite, and was not saved; lower train.learning_rate", path);
    }
    state.set(path, std::move(array));
  }
  return state;
}

void Tensors::load(const State& state) {
  tensors_.clear();
  for (const auto& entry : state.entries()) {
    const auto& array = state.get<Array<float>>(entry.first);
    const at::Tensor tensor = at::empty(array.shape);
    std::ranges::copy(array.values, tensor.data_ptr<float>());
    set(entry.first, tensor);
  }
}

at::Tensor uniform_tensor(at::IntArrayRef shape, double bound, Key key) {
  return draw_tensor(shape, key, [&](Random& random) { return random.uniform(-bound, bound); });
}

at::Tensor normal_tensor(at::IntArrayRef shape, Key key) {
  return draw_tensor(shape, key, [](Random& random) { return random.normal(); });
}

Array<float> to_array(const at::Tensor& host) {
  const at::Tensor dense = host.contiguous();
  const std::span<const float> values = values_of(dense);
  return {dense.sizes().vec(), {values.begin(), values.end()}};
}

}  // namespace kan
