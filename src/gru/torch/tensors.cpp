#include "gru/torch/tensors.hpp"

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

template <typename Number>
Array<Number> copy_out(const at::Tensor& host) {
  const at::Tensor dense = host.contiguous();
  const Number* const values = dense.data_ptr<Number>();
  return {dense.sizes().vec(), {values, values + dense.numel()}};
}

template <typename Number>
Array<Number> finite_array(const std::string& path, const at::Tensor& host) {
  Array<Number> array = copy_out<Number>(host);
  std::size_t finite = 0;
  for (const Number value : array.values) finite += std::isfinite(value) ? 1 : 0;
  if (finite < array.values.size()) {
    throw Error("{} is no longer finite, and was not saved; lower train.learning_rate", path);
  }
  return array;
}

template <typename Number>
at::Tensor copy_in(const Array<Number>& array) {
  at::Tensor tensor = at::empty(array.shape, c10::CppTypeToScalarType<Number>::value);
  std::ranges::copy(array.values, tensor.data_ptr<Number>());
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

std::vector<float> Tensors::values(const std::string& path) const {
  return to_array(engine_->download((*this)[path])()).values;
}

State Tensors::save() const {
  State state;
  for (const auto& [path, tensor] : tensors_) {
    const at::Tensor host = engine_->download(tensor)();
    if (host.scalar_type() == at::kDouble) {
      state.set(path, finite_array<double>(path, host));
    } else {
      state.set(path, finite_array<float>(path, host));
    }
  }
  return state;
}

void Tensors::load(const State& state) {
  tensors_.clear();
  for (const auto& [path, value] : state.entries()) {
    const auto* precise = std::get_if<Array<double>>(&value);
    set(path, precise != nullptr ? copy_in(*precise) : copy_in(state.get<Array<float>>(path)));
  }
}

at::Tensor uniform_tensor(at::IntArrayRef shape, double bound, Key key) {
  return draw_tensor(shape, key, [&](Random& random) { return random.uniform(-bound, bound); });
}

at::Tensor normal_tensor(at::IntArrayRef shape, Key key) {
  return draw_tensor(shape, key, [](Random& random) { return random.normal(); });
}

at::Tensor truncated_normal_tensor(at::IntArrayRef shape, Key key) {
  return draw_tensor(shape, key, [](Random& random) {
    double value = random.normal();
    while (std::abs(value) > 2) value = random.normal();
    return value;
  });
}

Array<float> to_array(const at::Tensor& host) { return copy_out<float>(host); }

}  // namespace kan
