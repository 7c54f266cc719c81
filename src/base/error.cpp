#include "base/error.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/text.hpp"

namespace kan {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string (*spell_name)(std::string_view) = nullptr;

}  // namespace

void set_wording(std::string (*spell)(std::string_view)) { spell_name = spell; }

std::string format_worded(fmt::string_view format, fmt::format_args arguments) {
  if (spell_name == nullptr) return fmt::vformat(format, arguments);
  std::string spelled;
  bool is_name = false;
  for (const std::string_view piece : split({format.data(), format.size()}, '`')) {
    spelled += std::exchange(is_name, !is_name) ? spell_name(piece) : std::string(piece);
  }
  return fmt::vformat(spelled, arguments);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                   std::ssize(text), &code);
    if (length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      length = 1;
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  std::string best;
  std::size_t best_distance = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    // A key is often typed without its section.
    const std::string_view leaf = std::string_view(candidate).substr(candidate.rfind('.') + 1);
    const std::string_view word_leaf = word.substr(word.rfind('.') + 1);
    const std::size_t distance =
        std::min(edit_distance(word, candidate), edit_distance(word_leaf, leaf) + 1);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace kan
