#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

#include "tables/line_reader.hpp"
#include "tables/read_options.hpp"
#include "text/passages.hpp"

namespace kan {

struct Record {
  std::optional<std::string> text;  ///< UTF-8; a JSON record may have none
  std::string label;
  std::optional<std::string> id;
  bool id_is_number = false;
  std::int64_t line = 0;
  std::string fault;  ///< why it could not be read, when bad records are to be skipped
  // These are empty unless ReadOptions asks for them.
  std::string aspect;
  std::string task;
  std::string date;
  std::string group;
  Names cells;                 ///< in the order of Reading::columns
  std::uint64_t identity = 0;  ///< the same for a row that repeats; 0 if the file cannot show that
  /// Where the text has what stood under pros, and what stood under cons.
  Stretch pros, cons;
};

/// Knows the rows that a scraper has fetched twice.
class Repeats {
 public:
  bool has_seen(const Record& record) {
    return record.identity != 0 && !seen_.insert(record.identity).second;
  }

 private:
  std::unordered_set<std::uint64_t> seen_;
};

/// How many of something a file holds, and where to find one.
struct Tally {
  std::int64_t count = 0;
  std::int64_t first_line = 0;

  void add(std::int64_t line) {
    if (count++ == 0) first_line = line;
  }
};
using Tallies = std::map<std::string, Tally>;

std::int64_t total_of(const Tallies& tallies);

/// How a file was read, in words for its owner.
struct Reading {
  std::string format;
  std::string encoding;
  bool names_encoding = false;  ///< it was worked out, and not given
  std::string sheet;
  std::string separator;
  std::int64_t header_line = 0;
  std::string text_column;
  std::string label_column;
  std::string id_column;
  std::string date_column;
  Names columns;    ///< all of them, if the records keep their cells
  Tallies ignored;  ///< lines that are no records, by kind
  Tallies skipped;  ///< records that were left out, by reason
  Tallies doubts;   ///< records that were kept, by what is odd about them
};

enum class Purpose : std::uint8_t {
  labelled,    ///< the file needs a column of labels
  prediction,  ///< labels are ignored, and nothing waits for input that may be long in coming
};

/// Streams the records of a file in any of the formats of docs/data.md. Throws InputError, with
/// the line and the flag that would help, for what is malformed or ambiguous.
class RecordReader {
 public:
  RecordReader(const Path& path, const ReadOptions& options, Purpose purpose);
  RecordReader(LineReader lines, const ReadOptions& options, Purpose purpose);
  ~RecordReader();

  std::optional<Record> next();

  /// Whether `next` can be expected to return without waiting for a writer.
  [[nodiscard]] bool ready();

  [[nodiscard]] const Reading& reading() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kan
