#include "gru/vectors/row_cache.hpp"

#include <algorithm>
#include <mutex>

namespace kan {

void RowCache::read(std::span<const std::int32_t> rows, std::span<float> out) {
  constexpr std::size_t most_values = std::size_t{16} << 20;
  const std::size_t width = vectors_.width();
  std::vector<std::int32_t> missing;
  std::vector<float*> places;
  {
    const std::shared_lock lock(mutex_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (const auto found = kept_.find(rows[i]); found != kept_.end()) {
        std::ranges::copy(found->second, &out[i * width]);
      } else {
        missing.push_back(rows[i]);
        places.push_back(&out[i * width]);
      }
    }
  }
  if (missing.empty()) return;
  std::vector<float> values(missing.size() * width);
  vectors_.read(missing, values);
  for (std::size_t i = 0; i < missing.size(); ++i)
    std::copy_n(&values[i * width], width, places[i]);
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < missing.size() && kept_.size() * width < most_values; ++i)
    kept_.try_emplace(missing[i], places[i], places[i] + width);
}

}  // namespace kan
