#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/settings.hpp"
#include "tables/workbook.hpp"

namespace kan {

bool names_json(const Path& output);

/// A file that appears only when whole. Throws InputError rather than replace `input` or a model.
std::unique_ptr<PendingFile> open_output(const Path& output, const Path& input);

/// Writes answers to standard output or, once whole, to a file. Throws InputError for a name that
/// promises a format which it does not write.
class AnswerWriter {
 public:
  enum class Format : std::uint8_t { json_lines, json, csv, workbook };

  /// `columns` are the CSV's: each a key of the answers, or "key of name" for a nested one.
  AnswerWriter(const Path& output, bool csv, Names columns, const Path& input);

  /// Each answer then has `cells`, which take the place of its id. Call it before the first is
  /// added.
  void keep_columns(const Names& names);
  void add(const Json& answer);
  void flush();
  void finish();

 private:
  void start();

  Path output_;
  std::unique_ptr<PendingFile> file_;
  std::optional<Workbook> workbook_;
  Format format_;
  Names columns_;
  Names kept_;
  bool has_started_ = false;
  bool has_answers_ = false;
  std::string waiting_;
};

}  // namespace kan
