#include "gru/weights.hpp"

#include <algorithm>

namespace kan {

Array<float> Weights::take(const std::string& path, const Shape& shape) {
  auto array = tensors.take<Array<float>>(path);
  const auto fits = [](std::int64_t found, std::int64_t wanted) {
    return wanted == any ? found > 0 : found == wanted;
  };
  if (!std::ranges::equal(array.shape, shape, fits))
    throw InputError("the sizes of {} do not fit the rest of the model", quote(path));
  return array;
}

GruWeights Weights::take_gru(const std::string& path) {
  const Shape& state = tensors.get<Array<float>>(path + "/weight_hh_l0").shape;
  const std::int64_t hidden = state.size() == 2 ? std::max<std::int64_t>(state[1], 1) : 1;
  return {take(path + "/weight_ih_l0", {3 * hidden, input}),
          take(path + "/weight_hh_l0", {3 * hidden, hidden}),
          take(path + "/bias_ih_l0", {3 * hidden}), take(path + "/bias_hh_l0", {3 * hidden})};
}

Linear Weights::take_linear(const std::string& path, std::int64_t inputs, std::int64_t outputs) {
  const Array<float> weight = take(path + "/weight", {outputs, inputs});
  return {weight, take(path + "/bias", {weight.shape[0]}).values};
}

void scale_columns(Array<float>& matrix, const std::vector<float>& factors) {
  for (auto value = matrix.values.begin(); value != matrix.values.end();) {
    for (const float factor : factors) *value++ *= factor;
  }
}

}  // namespace kan
