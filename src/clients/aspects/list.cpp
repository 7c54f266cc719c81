#include "clients/aspects/list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/line_reader.hpp"
#include "text/normalise.hpp"
#include "text/passages.hpp"

namespace kan::aspects {
namespace {

/// Commas, semicolons and tabs all part them, as a spreadsheet may have saved the list.
std::vector<std::string> phrases_in(std::string text) {
  std::erase(text, '"');
  std::ranges::replace_if(text, [](char byte) { return byte == ';' || byte == '\t'; }, ',');
  std::vector<std::string> phrases;
  for (const std::string_view phrase : split(text, ',')) {
    if (!aspect_key(phrase).empty()) phrases.emplace_back(trim(phrase));
  }
  return phrases;
}

void add_line(std::string_view line, const std::string& place, AspectList& list) {
  const bool strikes =
      line.starts_with('-') || line.starts_with("\u2013") || line.starts_with("\u2212");
  if (strikes || line.starts_with('+'))
    line.remove_prefix(static_cast<unsigned char>(line[0]) < 0x80 ? 1 : 3);
  const std::size_t mark = line.find_first_of(":=");
  std::vector<std::string> phrases = phrases_in(std::string(line.substr(0, mark)));
  std::string name;
  if (mark != std::string_view::npos) {
    if (strikes || phrases.size() != 1)
      throw InputError("{}: write one name before the colon, as in screen: display, monitor",
                       place);
    name = phrases[0];
    std::ranges::move(phrases_in(std::string(line.substr(mark + 1))), std::back_inserter(phrases));
  }
  for (const std::string& phrase : phrases) {
    const std::string key = aspect_key(phrase);
    const std::string& owner = name.empty() ? phrase : name;
    if (strikes) list.struck.insert(key);
    const bool agrees =
        strikes || aspect_key(list.added.emplace(key, owner).first->second) == aspect_key(owner);
    if (!agrees || (list.struck.contains(key) && list.added.contains(key)))
      throw InputError("{}: an earlier line says otherwise of {}; keep one", place, quote(phrase));
    // A hyphen is a word of its own, and so is each character of some scripts.
    list.most_words = std::max(list.most_words, std::min<std::size_t>(phrase.size(), 12));
  }
}

}  // namespace

bool is_usual(std::string_view key) {
  static const auto usual = split(
      "atmosphere bathroom bed breakfast cleanliness decor delivery drink fit food location "
      "material menu packaging parking portion price room service shipping size staff taste value "
      "wifi",
      ' ');
  return std::ranges::count(usual, key) > 0;
}

AspectList AspectList::read(const Path& path) {
  AspectList list;
  LineReader lines(path);
  while (const auto bytes = lines.next_of_list()) {
    const std::string line = plain_spaces(*bytes);
    add_line(trim(std::string_view(line).substr(0, line.find('#'))), lines.place(), list);
  }
  return list;
}

}  // namespace kan::aspects
