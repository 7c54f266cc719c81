#include "encoder/tokenizers/untokenise.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace kan {
namespace {

bool was_split_off(std::string_view before, std::string_view token) {
  constexpr std::array endings{"n't", "'s", "'m", "'d", "'ll", "'re", "'ve"};
  constexpr std::array compounds{"gon na", "wan na", "got ta", "lem me", "gim me"};
  if (token.size() > 3 || before.empty()) return false;
  if (std::ranges::count(endings, ascii_lower(token)) > 0) return true;
  return before.size() == 3 &&
         std::ranges::count(compounds, ascii_lower(before) + " " + ascii_lower(token)) > 0;
}

}  // namespace

Untokenised untokenise(std::string_view text) {
  Origins origins;
  const std::string decoded = decode_markup(text, &origins);
  Untokenised result;
  const auto add = [&](char byte, std::size_t from) {
    result.text += byte;
    result.origins.push_back(origins[from]);
  };
  std::string_view before;
  for (std::size_t at = 0; at <= decoded.size(); at += before.size() + 1) {
    const std::string_view token = std::string_view(decoded).substr(at, decoded.find(' ', at) - at);
    const bool joined = before == "``" || token == "''" || was_split_off(before, token);
    if (at > 0 && !joined) add(' ', at - 1);
    if (token == "``" || token == "''") {
      add('"', at);
    } else {
      for (std::size_t i = 0; i < token.size(); ++i) add(token[i], at + i);
    }
    before = token;
  }
  result.origins.push_back(text.size());
  return result;
}

}  // namespace kan
