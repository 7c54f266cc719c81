#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kan {

/// Names one random stream by a path such as seed / sequence / task / phase / epoch. All
/// randomness comes from keys, so no generator is saved and any rank can draw any stream.
class Key {
 public:
  constexpr explicit Key(std::uint64_t seed = 0) : value_(seed) {}

  [[nodiscard]] Key with(std::uint64_t index) const {
    return Key(scramble(scramble(value_ + golden_ratio) ^ index));
  }
  [[nodiscard]] Key with(std::string_view name) const;
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

  // The SplitMix64 finaliser.
  static std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t value_;
};

/// Draws from a key's stream. The standard distributions differ between libraries; these do not.
class Random {
 public:
  explicit Random(Key key) : key_(key) {}

  std::uint64_t bits() { return key_.with(drawn_++).value(); }
  int below(std::size_t bound) { return static_cast<int>(bits() % bound); }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double normal();
  std::vector<int> permutation(std::size_t count);

 private:
  Key key_;
  std::uint64_t drawn_ = 0;
};

}  // namespace kan
