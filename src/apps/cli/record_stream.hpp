#pragma once

#include <functional>
#include <memory>
#include <span>

#include "api/answers.hpp"
#include "apps/cli/commands.hpp"
#include "tables/record_reader.hpp"
#include "tables/writer.hpp"

namespace kan::cli {

/// Records side by side. One that could not be read has an empty text.
struct RecordBatch {
  Names texts, aspects, tasks;
  std::vector<std::int64_t> lines;  ///< 0 for those
  std::vector<Stretch> pros, cons;
};

/// Fills in each answer, which starts with its record's id.
using BatchAnswerer = std::function<void(const RecordBatch& batch, std::span<Json> answers)>;

/// Answers the input's records in batches, but holds none back while the input is silent. A record
/// that could not be read is delivered with an "error". `begin` is called at the first record.
void stream_records(const Path& input, const ReadOptions& options, const BatchAnswerer& answerer,
                    const std::function<void(std::span<const Json>)>& deliver,
                    const std::function<void(const Reading&)>& begin = {});

/// The same, to the output. `columns` are those between "id" and "error".
void answer_records(const PredictArguments& arguments, const ReadOptions& options, Names columns,
                    const BatchAnswerer& answerer);

}  // namespace kan::cli
