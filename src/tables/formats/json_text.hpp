#pragma once

#include <optional>
#include <string>
#include <string_view>

/// JSON and Python literals as text, before a JSON library sees them.
namespace kan::formats {

constexpr int deepest_nesting = 100;

/// Finds where an object, array or string ends, as its text arrives.
class ValueScanner {
 public:
  /// The length of the value that starts `text`, once that is whole. Each call's `text` starts
  /// with the last one's.
  std::optional<std::size_t> scan(std::string_view text);

  [[nodiscard]] bool too_deep() const { return depth_ > deepest_nesting; }

 private:
  std::size_t at_ = 0;
  int depth_ = 0;
  char quote_ = 0;
};

/// Strict JSON for what Python's repr and lenient writers give: other quotes and escapes, raw
/// control characters, lone surrogates, None, True, NaN, tuples and trailing commas. What is wrong
/// in other ways stays wrong.
std::string to_strict_json(std::string_view text);

}  // namespace kan::formats
