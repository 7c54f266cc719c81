#include "encoder/low_rank_update.hpp"

#include <algorithm>

#include "encoder/bert_parts.hpp"
#include "kernels/linear.hpp"

namespace kan {

void add_low_rank(const Array<float>& up, const Array<float>& down, Array<float>& weight) {
  const std::int64_t rank = down.shape.at(0);
  const std::int64_t inputs = down.shape.at(1);
  Array<float> transposed{{inputs, rank}, std::vector<float>(down.values.size())};
  for (std::int64_t i = 0; i < std::ssize(down.values); ++i)
    transposed.values[i % inputs * rank + i / inputs] = down.values[i];
  const Linear times_down(transposed, std::vector<float>(inputs));
  // So few rows of the product stay in the cache until they are added.
  constexpr std::int64_t rows_at_once = 8;
  std::vector<float> product(rows_at_once * inputs);
  for (std::int64_t first = 0; first < weight.shape.at(0); first += rows_at_once) {
    const std::int64_t rows = std::min(rows_at_once, weight.shape[0] - first);
    times_down.apply(std::span(up.values).subspan(first * rank, rows * rank), product.data());
    const std::span sums = std::span(weight.values).subspan(first * inputs, rows * inputs);
    std::ranges::transform(sums, product, sums.begin(), std::plus());
  }
}

LowRankUpdate::LowRankUpdate(const Path& file) : file_(file) {
  if (file_.metadata("kan_dist_update") != "1") {
    throw InputError(
        "{} is no update that this release reads; give the update.safetensors of kan_dist adapt",
        show(file));
  }
}

void LowRankUpdate::write(const State& tensors, std::string_view base, const Path& file) {
  std::map<std::string, Safetensors::NewTensor> all;
  for (const auto& [path, value] : tensors.entries()) {
    // Rounding a factor errs by a share of the change, and rounding a norm by a share of the whole.
    if (path.starts_with("layers/"))
      all[path] = {std::get<Array<float>>(value), path.ends_with("/up") || path.ends_with("/down")};
  }
  Safetensors::write(all, {{"kan_dist_update", "1"}, {"base", std::string(base)}}, file);
}

void LowRankUpdate::apply(std::size_t index, LayerWeights& layer) const {
  for (const BertPart& part : bert_parts) {
    const std::string path = path_of(index, part);
    if (!file_.contains(path + "/bias")) continue;
    auto& [weight, bias] = layer.*part.weights;
    bias = file_.read(path + "/bias", {std::ssize(bias)}).values;
    if (part.is_dense) {
      const std::int64_t rank = file_.rows_of(path + "/down");
      add_low_rank(file_.read(path + "/up", {weight.shape[0], rank}),
                   file_.read(path + "/down", {rank, weight.shape[1]}), weight);
    } else {
      weight = file_.read(path + "/weight", weight.shape);
    }
  }
}

}  // namespace kan
