#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace kan {

/// Any value that cereal knows, as bytes for another rank of the same program.
template <typename Value>
std::string pack(const Value& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(value);
  return std::move(bytes).str();
}

template <typename Value>
Value unpack(const std::string& packed) {
  std::istringstream bytes(packed);
  cereal::BinaryInputArchive archive(bytes);
  Value value;
  archive(value);
  return value;
}

}  // namespace kan
