#include "text/emoji.hpp"
#include <fmt/format.h>
#include <utf8proc.h>
#include <charconv>
#include <unordered_map>
#include "base/text.hpp"
#include "text/emoji_names.hpp"
#include "text/unicode.hpp"

namespace kan {

namespace {

/// Stored heads depend on these names, so they are a fixed table and not the system's.
std::string_view name_of_emoji(CodePoint code) {
  static const auto names = [] {
    std::unordered_map<CodePoint, std::string_view> table;
    for (const std::string_view line : split(trim(emoji_names), '\n')) {
      CodePoint number = 0;
      const char* const tab = std::from_chars(line.begin(), line.end(), number, 16).ptr;
      table[number] = {tab + 1, line.end()};
    }
    return table;
  }();
  const auto found = names.find(code);
  return found == names.end() ? "" : found->second;
}

/// Removes the variation selectors, skin tones and joined characters that a text starts with.
void skip_modifiers(std::string_view& text) {
  constexpr CodePoint joiner = 0x200d;
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const CodePoint code = take_character(rest);
    const bool joins =
        code == joiner && !rest.empty() && static_cast<unsigned char>(rest[0]) > 0x7f;
    if (joins) {
      take_character(rest);
    } else if (code != 0xfe0e && code != 0xfe0f && (code < 0x1f3fb || code > 0x1f3ff)) {
      return;
    }
  }
}

}  // namespace

std::optional<Picture> picture_at_start(std::string_view text) {
  constexpr CodePoint first_picture = 0x203c;
  constexpr CodePoint star = 0x2b50;
  std::string_view rest = text;
  const CodePoint code = take_character(rest);
  if (code < first_picture) return std::nullopt;
  Picture picture{.character = text.substr(0, text.size() - rest.size()),
                  .name = std::string(name_of_emoji(code))};
  if (picture.name.empty() && utf8proc_category(code) != UTF8PROC_CATEGORY_SO) return std::nullopt;
  int count = 0;
  for (rest = text; rest.starts_with(picture.character); ++count) {
    rest.remove_prefix(picture.character.size());
    skip_modifiers(rest);
  }
  picture.bytes = text.size() - rest.size();
  // Two stars are no praise, though two of any other emoji mean what one does.
  if (code == star && count > 1) picture.name = fmt::format("{} stars", std::min(count, 5));
  return picture;
}

}  // namespace kan
