#include "kernels/linear.hpp"

#include "kernels/cpu/simd.hpp"

namespace kan {

Linear::Linear(const Array<float>& weight, std::vector<float> bias)
    : inputs_(weight.shape.at(1)), bias_(std::move(bias)) {
  const std::size_t width = 3 * cpu::fastest_simd().lanes;
  panels_.resize((bias_.size() + width - 1) / width * width * inputs_);
  for (std::size_t output = 0; output < bias_.size(); ++output) {
    for (std::size_t k = 0; k < inputs_; ++k) {
      panels_[(output / width * inputs_ + k) * width + output % width] =
          weight.values[output * inputs_ + k];
    }
  }
}

Array<float> Linear::operator()(std::span<const float> rows) const {
  const std::size_t count = rows.size() / inputs_;
  Array<float> result{{static_cast<std::int64_t>(count), outputs()},
                      std::vector<float>(count * bias_.size())};
  apply(rows, result.values.data());
  return result;
}

void Linear::apply(std::span<const float> rows, float* out) const {
  const std::size_t count = rows.size() / inputs_;
  for (std::size_t first = 0; first < count; first += cpu::token_run) {
    cpu::fastest_simd().affine(panels_.data(), bias_, &rows[first * inputs_], inputs_,
                               std::min(cpu::token_run, count - first), out + first * bias_.size());
  }
}

}  // namespace kan
