#include "kan/data/read_options.hpp"

#include "kan/core/error.hpp"
#include "kan/core/text.hpp"

namespace kan {
namespace {

std::optional<bool> answer(const std::string& word) {
  return word == "auto" ? std::nullopt : std::optional(word == "yes");
}

std::optional<char> separator_named(const std::string& name) {
  static const std::map<std::string, char> named{
      {"tab", '\t'}, {"\\t", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
  if (name == "auto") return std::nullopt;
  if (named.contains(name)) return named.at(name);
  if (name.size() == 1 && name.find_first_of("\" \r\n") == std::string::npos) return name[0];
  throw InputError("--separator cannot be {}; give one character, or tab, comma, semicolon or pipe",
                   quote(name));
}

}  // namespace

ReadOptions::ReadOptions(const Settings& settings)
    : format(settings.text("data.format")),
      encoding(settings.text("data.encoding") == "auto" ? "" : settings.text("data.encoding")),
      separator(separator_named(settings.text("data.separator"))),
      header(answer(settings.text("data.header"))),
      quotes(answer(settings.text("data.quotes"))),
      text_columns(settings.names("data.text_column")),
      label_column(settings.text("data.label_column")),
      id_column(settings.text("data.id_column")),
      skip_bad(settings.flag("data.skip_bad")) {
  if (format == "tsv" && !separator) separator = '\t';
  for (const std::string_view pair : settings.names("data.label_map")) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string_view::npos || printable(pair) != pair ||
        !label_map.emplace(meaning_of(trim(pair.substr(0, equals))), trim(pair.substr(equals + 1)))
             .second) {
      throw InputError(
          "--label-map: {} is no new FROM=TO pair; write it as in 1=bad,2=bad,3=,4=good,5=good",
          quote(pair));
    }
  }
}

std::vector<Option> reading_options() {
  using namespace std::string_literals;
  const Names answers{"auto", "yes", "no"};
  return {
      {.key = "data.format",
       .fallback = "auto"s,
       .help = "how files of reviews are laid out",
       .choices = {"auto", "csv", "tsv", "json", "jsonl", "fasttext", "text"}},
      {"data.encoding", "auto"s, "any name that iconv knows"},
      {"data.separator", "auto"s, "one character, or tab, comma, semicolon or pipe"},
      {.key = "data.header",
       .fallback = "auto"s,
       .help = "whether a table's first row names its columns",
       .choices = answers},
      {.key = "data.quotes",
       .fallback = "auto"s,
       .help = "whether a table's cells may be wrapped in quotes",
       .choices = answers},
      {"data.text_column", Names(), "by name or number from 1; several are joined"},
      {"data.label_column", ""s, "by name or number from 1"},
      {"data.id_column", ""s, "what predict carries to its output"},
      {"data.label_map", Names(), "FROM=TO pairs; an empty TO leaves those reviews out"},
      {"data.skip_bad", false, "count malformed records and go on, instead of stopping"},
  };
}

}  // namespace kan
