#pragma once

#include <functional>
#include <memory>
#include <span>

#include "apps/cli/commands.hpp"
#include "apps/records/answers.hpp"
#include "data/record_reader.hpp"

namespace kan::cli {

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

/// Records side by side. One that could not be read has an empty text.
struct RecordBatch {
  Names texts, aspects, tasks;
  std::vector<std::int64_t> lines;  ///< 0 for those
};

/// Fills in each answer, which starts with its record's id.
using BatchAnswerer = std::function<void(const RecordBatch& batch, std::span<Json> answers)>;

/// Answers the input's records in batches, but holds none back while the input is silent. A record
/// that could not be read is delivered with an "error".
void stream_records(const Path& input, const ReadOptions& options, const BatchAnswerer& answerer,
                    const std::function<void(std::span<const Json>)>& deliver);

/// The same, to the output. `columns` are those between "id" and "error".
void answer_records(const PredictArguments& arguments, const ReadOptions& options, Names columns,
                    const BatchAnswerer& answerer);

}  // namespace kan::cli
