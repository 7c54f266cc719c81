#include "base/hash.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace kan {

Hasher& Hasher::add_bytes(std::span<const std::byte> bytes) {
  value_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value_);
  return *this;
}

std::string Hasher::hex() const { return fmt::format("{:016x}", value_); }

}  // namespace kan
