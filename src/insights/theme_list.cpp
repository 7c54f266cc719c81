#include "insights/theme_list.hpp"
#include <algorithm>
#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/line_reader.hpp"
#include "text/normalise.hpp"

namespace kan::insights {

namespace {

/// A spreadsheet parts the two with its own separator, and may put either in quotes.
ListedTheme theme_in(std::string_view line, bool is_table) {
  if (line.starts_with("- ") || line.starts_with("* ")) line.remove_prefix(2);
  const std::size_t quoted = line.starts_with('"') ? line.find('"', 1) : 0;
  const std::size_t mark =
      std::min(line.find_first_of(is_table ? ",;\t" : ":\t", quoted), line.size());
  const auto plain = [](std::string_view part) {
    std::string text(part);
    std::erase(text, '"');
    return plain_spaces(text.substr(0, text.find_last_not_of(",;\t") + 1));
  };
  return {plain(line.substr(0, mark)), plain(line.substr(std::min(mark + 1, line.size())))};
}

}  // namespace

std::vector<ListedTheme> read_theme_list(const Path& path) {
  constexpr std::size_t most_themes = 100;
  constexpr std::size_t longest_name = 200;
  LineReader lines(path);
  const std::string extension = ascii_lower(unpacked_name(path).extension().string());
  const bool is_table =
      extension == ".csv" || extension == ".tsv" || lines.container() != Container::text;
  std::vector<ListedTheme> themes;
  while (const auto bytes = lines.next_of_list()) {
    ListedTheme theme = theme_in(trim(*bytes), is_table);
    const std::string name = fold_characters(theme.name);
    const bool is_header =
        themes.empty() && (name == "name" || name == "theme" || name == "themes");
    if (is_header || name.starts_with('#') || (name.empty() && theme.description.empty())) continue;
    if (name.empty() || name.size() > longest_name)
      throw InputError("{}: write a short name, as in Delivery: late or lost parcels",
                       lines.place());
    if (std::ranges::any_of(themes,
                            [&](auto& other) { return fold_characters(other.name) == name; }))
      throw InputError("{}: an earlier line has the theme {}; keep one", lines.place(),
                       quote(theme.name));
    if (themes.size() == most_themes)
      throw InputError("{}: there are over {} themes; join some", lines.place(), most_themes);
    themes.push_back(std::move(theme));
  }
  if (themes.empty()) throw InputError("{} names no theme; write one on each line", show(path));
  return themes;
}

}  // namespace kan::insights
