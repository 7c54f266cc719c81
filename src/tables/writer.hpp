#pragma once

#include <cstdint>
#include <memory>
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/settings.hpp"

namespace kan {

bool names_json(const Path& output);

/// A file that appears only when whole. Throws InputError rather than replace `input` or a model.
std::unique_ptr<PendingFile> open_output(const Path& output, const Path& input);

/// Writes answers to standard output or, once whole, to a file. Throws InputError for a name that
/// promises a format which it does not write.
class AnswerWriter {
 public:
  enum class Format : std::uint8_t { json_lines, json, csv };

  /// `columns` are the CSV's: each a key of the answers, or "key of name" for a nested one.
  AnswerWriter(const Path& output, bool csv, Names columns, const Path& input);

  void add(const Json& answer);
  void flush();
  void finish();

 private:
  std::unique_ptr<PendingFile> file_;
  Format format_;
  Names columns_;
  bool has_answers_ = false;
  std::string waiting_;
};

}  // namespace kan
