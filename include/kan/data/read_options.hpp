#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kan/core/settings.hpp"
#include "kan/data/label_meaning.hpp"

namespace kan {

/// What the user has said about a file of reviews. Whatever is left open is worked out from it.
struct ReadOptions {
  ReadOptions() = default;
  /// Throws InputError for a separator or a label map that makes no sense.
  explicit ReadOptions(const Settings& settings);

  std::string format = "auto";
  std::string encoding;
  std::optional<char> separator;
  std::optional<bool> header;
  std::optional<bool> quotes;
  Names text_columns;  ///< names, or numbers from 1; several are joined
  std::string label_column;
  std::string id_column;
  std::map<LabelMeaning, std::string> label_map;  ///< to an empty label leaves the record out
  bool skip_bad = false;
};

/// The settings that ReadOptions reads.
std::vector<Option> reading_options();

}  // namespace kan
