#include "tables/read_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace kan {

std::optional<bool> ReadOptions::yes_or_no(const char* key, const char* help) const {
  const std::string word = text(key, "auto", help, {"auto", "yes", "no"});
  return word == "auto" ? std::nullopt : std::optional(word == "yes");
}

std::optional<char> ReadOptions::separator_named(const std::string& name,
                                                 const std::string& format) {
  static const std::map<std::string, char> named{
      {"tab", '\t'}, {"\\t", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
  if (name == "auto") return format == "tsv" ? std::optional('\t') : std::nullopt;
  if (named.contains(name)) return named.at(name);
  if (name.size() == 1 && name.find_first_of("\" \r\n") == std::string::npos) return name[0];
  throw InputError(
      "`data.separator` cannot be {}; give one character, or tab, comma, semicolon or pipe",
      quote(name));
}

std::map<LabelMeaning, std::string> ReadOptions::map_of(const Names& pairs) {
  std::map<LabelMeaning, std::string> map;
  for (const std::string_view pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string_view::npos || printable(pair) != pair ||
        !map.emplace(meaning_of(trim(pair.substr(0, equals))), trim(pair.substr(equals + 1)))
             .second) {
      throw InputError(
          "`data.label_map`: {} is no new FROM=TO pair; write it as in "
          "1=bad,2=bad,3=,4=good,5=good",
          quote(pair));
    }
  }
  return map;
}

}  // namespace kan
