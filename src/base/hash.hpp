#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kan {

/// Chains XXH3 over a series of pieces. Where one piece ends and the next starts counts too.
/// Stored fingerprints depend on this, so it must never change.
class Hasher {
 public:
  Hasher& add_bytes(std::span<const std::byte> bytes);
  Hasher& add(std::string_view text) { return add_bytes(std::as_bytes(std::span(text))); }

  template <typename Range>
  Hasher& add_values(const Range& values) {
    return add_bytes(std::as_bytes(std::span(values)));
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }
  [[nodiscard]] std::string hex() const;

 private:
  std::uint64_t value_ = 0;
};

}  // namespace kan
