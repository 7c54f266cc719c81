#include "gru/best/bucket_table.hpp"

#include <algorithm>
#include <bit>

namespace kan {
namespace {

constexpr std::int64_t used_words = (std::int64_t{1} << BucketTable::bits) / 64;

}  // namespace

BucketTable::BucketTable(int width) : width_(width), used_(used_words) { count(); }

BucketTable::BucketTable(State& state, int width) : width_(width) {
  const auto& used = state.get<Array<std::int64_t>>("used").values;
  auto values = state.take<Array<float>>("values");
  used_.assign(used.begin(), used.end());
  count();
  if (std::ssize(used) != used_words ||
      values.shape != Shape{static_cast<std::int64_t>(rows()), width}) {
    throw InputError("the n-grams' buckets and values do not fit each other");
  }
  values_ = std::move(values.values);
}

State BucketTable::save() const {
  State state;
  state.set("used", Array<std::int64_t>{{used_words}, {used_.begin(), used_.end()}});
  state.set("values",
            Array<float>{{static_cast<std::int64_t>(rows()), static_cast<std::int64_t>(width_)},
                         values_});
  return state;
}

void BucketTable::count() {
  used_before_ = {0};
  for (const std::uint64_t word : used_)
    used_before_.push_back(used_before_.back() + std::popcount(word));
}

void BucketTable::include(std::span<const std::uint32_t> buckets) {
  std::vector<float> values;
  values.reserve(values_.size() + buckets.size() * width_);
  auto copied = values_.begin();
  for (const std::uint32_t bucket : buckets) {
    if (has(bucket)) continue;
    const auto place = values_.begin() + static_cast<std::ptrdiff_t>(index_of(bucket) * width_);
    values.insert(values.end(), copied, place);
    values.resize(values.size() + width_);
    copied = place;
  }
  values.insert(values.end(), copied, values_.end());
  values_ = std::move(values);
  for (const std::uint32_t bucket : buckets) used_[bucket / 64] |= std::uint64_t{1} << bucket % 64;
  count();
}

std::span<const float> BucketTable::find(std::uint32_t bucket) const {
  if (!has(bucket)) return {};
  return std::span(values_).subspan(index_of(bucket) * width_, width_);
}

std::size_t BucketTable::index_of(std::uint32_t bucket) const {
  const std::uint64_t below = (std::uint64_t{1} << bucket % 64) - 1;
  return used_before_[bucket / 64] + std::popcount(used_[bucket / 64] & below);
}

}  // namespace kan
