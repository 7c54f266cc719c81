#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "tables/label_meaning.hpp"

namespace kan {

enum class Stars : std::uint8_t { automatic, merge, keep };

/// What the user has said about a file of reviews. Whatever is left open is worked out from it.
/// Reading these from settings throws InputError for a separator or label map that makes no sense.
struct ReadOptions : OptionGroup {
  std::string format = text("data.format", "auto", "how files of reviews are laid out",
                            {"auto", "csv", "tsv", "json", "jsonl", "fasttext", "text"});
  std::string encoding = unless_auto(text("data.encoding", "auto", "any name that iconv knows"));
  std::optional<char> separator = separator_named(
      text("data.separator", "auto", "one character, or tab, comma, semicolon or pipe"), format);
  std::optional<bool> header =
      yes_or_no("data.header", "whether a table's first row names its columns");
  std::optional<bool> quotes =
      yes_or_no("data.quotes", "whether a table's cells may be wrapped in quotes");
  Names text_columns = list("data.text_column", {}, "by name or number from 1; several are joined");
  std::string label_column = text("data.label_column", "", "by name or number from 1");
  std::string id_column = text("data.id_column", "", "what predict carries to its output");
  std::string aspect_column =
      text("data.aspect_column", "", "what in the text each label is about, for analytic");
  std::string sheet = text("data.sheet", "", "which sheet of a workbook that has several");
  std::map<LabelMeaning, std::string> label_map =
      map_of(list("data.label_map", {}, "FROM=TO pairs; an empty TO leaves those reviews out"));
  Stars stars = choice<Stars>(
      "data.stars",
      "merge makes 1 to 5 negative and positive; keep makes each a class; auto goes by the column",
      {"auto", "merge", "keep"});
  Names new_classes =
      list("data.new_classes", {},
           "labels that are meant as classes, though they are new or look misspelt");
  bool skip_bad =
      flag("data.skip_bad", false, "count malformed records and go on, instead of stopping");

  // These are a command's own, and no settings.
  Names classes;  ///< of the task that the file is for, which are never taken for missing labels
  bool finds_task = false;
  bool finds_date = false;
  bool finds_stars = false;  ///< a column of ratings, if there is one, gives the labels
  bool of_tags = false;      ///< a label is any number of tags
  bool keeps_cells = false;
  std::string date_column;
  std::string group_column;

 private:
  static std::string unless_auto(const std::string& name) { return name == "auto" ? "" : name; }
  static std::optional<char> separator_named(const std::string& name, const std::string& format);
  static std::map<LabelMeaning, std::string> map_of(const Names& pairs);
  std::optional<bool> yes_or_no(const char* key, const char* help) const;
};

}  // namespace kan
