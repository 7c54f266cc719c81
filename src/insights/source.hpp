#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>
#include "base/hash.hpp"
#include "tables/reviews.hpp"

namespace kan::insights {

/// Records that can be gone through again and again. A file is read anew each time, so that its
/// text is neither copied to disk nor held in memory. A pipe's has to be held.
class Source {
 public:
  /// `records`, if given, stand in for the file, and must outlive it.
  Source(Path file, ReadOptions options, const std::vector<Record>* records);

  [[nodiscard]] const Path& file() const { return file_; }
  [[nodiscard]] const Reading& reading() const { return reading_; }
  /// The rows that `next` leaves out, since they repeat earlier ones.
  [[nodiscard]] Tally repeats() const { return repeats_; }

  /// Nothing at the end, after which it starts again. A record without an id gets its number, as in
  /// `predict`. Throws InputError, also if the file has changed.
  std::optional<Record> next();
  [[noreturn]] void refuse_change() const;

 private:
  std::optional<Record> read_next();

  Path file_;
  ReadOptions options_;
  const std::vector<Record>* records_;
  std::vector<Record> held_;
  bool is_pipe_;
  std::unique_ptr<RecordReader> reader_;
  Reading reading_;
  std::size_t taken_ = 0;
  Repeats keys_;
  Tally repeats_;
  Hasher seen_;
  std::optional<std::uint64_t> seen_at_first_;
};

}  // namespace kan::insights
