#include "text/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace kan {

CodePoint take_character(std::string_view& text) {
  CodePoint code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : broken_byte;
}

void append_utf8(std::string& text, CodePoint code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

bool is_ideograph(CodePoint code) {
  constexpr std::array<std::pair<CodePoint, CodePoint>, 7> ranges{{{0x3400, 0x4dbf},
                                                                   {0x4e00, 0x9fff},
                                                                   {0xf900, 0xfaff},
                                                                   {0x20000, 0x2a6df},
                                                                   {0x2a700, 0x2b81f},
                                                                   {0x2b920, 0x2ceaf},
                                                                   {0x2f800, 0x2fa1f}}};
  return code >= ranges.front().first && std::ranges::any_of(ranges, [code](auto range) {
           return code >= range.first && code <= range.second;
         });
}

bool is_word_character(CodePoint code) {
  const bool thai_or_kana = (code >= 0xe00 && code <= 0xe7f) || (code >= 0x3040 && code <= 0x30ff);
  if (code == broken_byte || thai_or_kana || is_ideograph(code)) return false;
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

}  // namespace kan
