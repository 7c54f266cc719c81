#pragma once

#include <cstdint>
#include <string_view>

/// Some sites ask for praise and for complaints apart.
namespace kan::formats {

enum class Half : std::uint8_t { neither, pros, cons };

/// What a column's name asks for.
Half half_named(std::string_view name);

enum class Filling : std::uint8_t {
  nothing,  ///< "No Negative"; under cons also "All good"
  aside,    ///< "Nothing, we loved the pool": it says something, but not what was asked for
  point,
};

Filling filling_of(std::string_view cell, Half half);

}  // namespace kan::formats
