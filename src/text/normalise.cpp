#include "text/normalise.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

const std::map<std::string_view, CodePoint>& named_entities() {
  static const auto table = [] {
    std::map<std::string_view, CodePoint> codes{
        {"quot", '"'},     {"amp", '&'},      {"lt", '<'},        {"gt", '>'},
        {"apos", '\''},    {"ndash", 0x2013}, {"mdash", 0x2014},  {"lsquo", 0x2018},
        {"rsquo", 0x2019}, {"ldquo", 0x201c}, {"rdquo", 0x201d},  {"bull", 0x2022},
        {"euro", 0x20ac},  {"trade", 0x2122}, {"hellip", 0x2026}, {"hearts", 0x2665}};
    constexpr std::string_view latin1_from_a0 =
        "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg "
        "plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 "
        "iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave "
        "Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute "
        "Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave "
        "eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml "
        "divide oslash ugrave uacute ucirc uuml yacute thorn yuml";
    CodePoint code = 0xa0;
    for (const std::string_view name : split(latin1_from_a0, ' ')) codes[name] = code++;
    return codes;
  }();
  return table;
}

bool take(std::string_view& text, char expected) {
  const std::size_t at = text.starts_with(' ') ? 1 : 0;
  if (text.size() <= at || text[at] != expected) return false;
  text.remove_prefix(at + 1);
  return true;
}

std::string_view take_word(std::string_view& text) {
  if (text.starts_with(' ')) text.remove_prefix(1);
  const auto end =
      std::ranges::find_if_not(text, [](unsigned char letter) { return std::isalnum(letter); });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

/// Reads what follows an ampersand.
std::optional<CodePoint> take_entity(std::string_view& text) {
  const bool numeric = take(text, '#');
  std::string_view name = take_word(text);
  if (!take(text, ';')) return std::nullopt;
  if (!numeric) {
    const auto found = named_entities().find(name);
    return found == named_entities().end() ? std::nullopt : std::optional(found->second);
  }
  const bool hexadecimal = name.starts_with('x') || name.starts_with('X');
  if (hexadecimal) name.remove_prefix(1);
  CodePoint code = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), code, hexadecimal ? 16 : 10);
  if (error != std::errc() || end != name.end() || !utf8proc_codepoint_valid(code)) {
    return std::nullopt;
  }
  return code;
}

/// Whether a spaced-out apostrophe before `rest` stood inside a word, as in "don & # 39 ; t".
bool ends_contraction(std::string_view rest) {
  constexpr std::array endings{"t", "s", "m", "d", "ll", "re", "ve"};
  return rest.starts_with(' ') && std::ranges::count(endings, ascii_lower(take_word(rest))) > 0;
}

/// The length of the tag or marker that starts `text`, or 0. "<3" and "a <b" are none.
std::size_t markup_length(std::string_view text) {
  constexpr std::size_t longest = 400;
  text = text.substr(0, longest);
  if (text.starts_with("[[VIDEOID:")) {
    const std::size_t end = text.find("]]");
    return end == std::string_view::npos ? 0 : end + 2;
  }
  constexpr std::array tags{"br", "p",  "div", "span", "b",  "i",   "u",     "em",   "strong",
                            "a",  "ul", "ol",  "li",   "hr", "img", "input", "video"};
  std::string_view rest = text;
  if (!take(rest, '<')) return 0;
  take(rest, '/');
  if (std::ranges::count(tags, ascii_lower(take_word(rest))) == 0) return 0;
  const std::size_t end = rest.find_first_of("<>");
  if (end == std::string_view::npos || rest[end] != '>') return 0;
  const std::string_view attributes = trim(rest.substr(0, end));
  const bool is_tag =
      attributes.empty() || attributes == "/" || attributes.find('=') != std::string_view::npos;
  return is_tag ? text.size() - rest.size() + end + 1 : 0;
}

/// Joins letters with their accents, as vector files spell them.
std::string compose(const std::string& text, decltype(&utf8proc_NFC) form = utf8proc_NFC) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> composed(
      form(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return composed ? reinterpret_cast<const char*>(composed.get()) : text;
}

std::string_view ascii_form(CodePoint code) {
  switch (code) {
    case 0x2018:
    case 0x2019:
    case 0xb4:
      return "'";
    case 0x201c:
    case 0x201d:
    case 0x201e:
      return "\"";
    case 0x2010:
    case 0x2011:
      return "-";
    case 0x2013:
    case 0x2014:
      return " -- ";
    case 0x2026:
      return " ... ";
    default:
      return {};
  }
}

}  // namespace

std::string decode_markup(std::string_view text, Origins* origins) {
  const std::string_view whole = text;
  const char* const start = text.data();
  std::string result;
  const auto copy = [&](std::size_t bytes) {
    for (std::size_t i = 0; origins != nullptr && i < bytes; ++i)
      origins->push_back(text.data() - start + i);
    result += text.substr(0, bytes);
    text.remove_prefix(bytes);
  };
  for (std::size_t at = 0; (at = text.find_first_of("&<[\\")) != std::string_view::npos;) {
    copy(at);
    if (!text.starts_with('&')) {
      const std::size_t length =
          is_written_break(whole, whole.size() - text.size()) ? 2 : markup_length(text);
      copy(1);
      if (length > 0) result.back() = ' ';
      if (length > 0) text.remove_prefix(length - 1);
      continue;
    }
    std::string_view rest = text.substr(1);
    auto code = take_entity(rest);
    if (!code) {
      copy(1);
      continue;
    }
    // Text that was escaped twice, as in "&amp;quot;".
    for (std::string_view inner = rest; code == '&'; inner = rest) {
      const auto again = take_entity(inner);
      if (!again) break;
      code = again;
      rest = inner;
    }
    const bool apostrophe = *code == '\'' || *code == 0x2019;
    if (apostrophe && text.starts_with("& ") && result.ends_with(' ') && ends_contraction(rest)) {
      result.pop_back();
      if (origins != nullptr) origins->pop_back();
      rest.remove_prefix(1);
    }
    append_utf8(result, *code);
    if (origins != nullptr) origins->resize(result.size(), text.data() - start);
    text = rest;
  }
  copy(text.size());
  return result;
}

bool is_written_break(std::string_view text, std::size_t at) {
  if (!text.substr(at).starts_with("\\n") && !text.substr(at).starts_with("\\r\\n")) return false;
  constexpr std::size_t longest_path = 260;
  std::string_view word = text.substr(0, at + 1).substr(at - std::min(at, longest_path));
  word.remove_prefix(word.find_last_of(" \n\t(\"") + 1);
  const bool has_drive = word.size() > 2 && word.substr(1).starts_with(":\\");
  return !has_drive && !word.starts_with("\\\\");
}

std::string compatible_form(const std::string& text) { return compose(text, utf8proc_NFKC); }

std::string plain_spaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const CodePoint code = take_character(text);
    if (code != broken_byte && utf8proc_category(code) == UTF8PROC_CATEGORY_ZS) {
      result += ' ';
    } else if (code != 0x200b && code != 0x200e && code != 0x200f && code != 0xfeff) {
      result += before.substr(0, before.size() - text.size());
    }
  }
  return std::string(trim(result));
}

std::string fold_characters(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  bool has_marks = false;
  while (!text.empty()) {
    const char byte = text[0];
    if (static_cast<unsigned char>(byte) < 0x7f) {
      result += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + 32) : std::max(byte, ' ');
      text.remove_prefix(1);
      continue;
    }
    const CodePoint code = take_character(text);
    const auto category = code == broken_byte ? UTF8PROC_CATEGORY_CC : utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) {
      result += ' ';
    } else if (const std::string_view ascii = ascii_form(code); !ascii.empty()) {
      result += ascii;
    } else if (category != UTF8PROC_CATEGORY_CF) {  // invisible marks vanish
      append_utf8(result, utf8proc_tolower(code));
      has_marks |= category == UTF8PROC_CATEGORY_MN;
    }
  }
  return has_marks ? compose(result) : result;
}

}  // namespace kan
