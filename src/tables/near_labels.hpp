#pragma once

#include <cstdint>
#include <string_view>

namespace kan {

struct LabelUse {
  std::string_view label;
  std::size_t reviews = 0;
};

/// Whether `rarer` is likely another way to write `commoner`, or a slip in typing it. Two classes
/// may well differ by a letter, as "cats" and "cars" do, so that counts only if one is much rarer.
bool is_near_spelling(const LabelUse& rarer, const LabelUse& commoner);

}  // namespace kan
