#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "tables/record_reader.hpp"

/// What the parsers of the review formats share.
namespace kan::formats {

/// One record is malformed, and the parser has moved past it.
class BadRecord : public InputError {
 public:
  BadRecord(std::int64_t at, std::string_view cause) : InputError("{}", cause), line(at) {}
  std::int64_t line;
};

struct Input {
  LineReader lines;
  ReadOptions options;
  Purpose purpose;
  Reading reading = {};
  bool named_tsv = false;
  Names last_cells = {};  ///< of a table's latest row, if the records keep their cells

  [[nodiscard]] bool labelled() const { return purpose == Purpose::labelled; }

  /// The start of the unread text, enough to judge its layout by. It may end within a line.
  std::string_view sample();

  /// Throws BadRecord unless `bytes` were characters in the file's encoding.
  [[nodiscard]] std::string decode(std::string_view bytes, std::int64_t line) const;

  /// The next line that is not blank.
  std::optional<std::string_view> next_filled_line();

  [[noreturn]] void refuse(std::int64_t line, std::string_view cause) const {
    throw InputError("{}:{}: {}", lines.name(), line, cause);
  }
};

class Parser {
 public:
  virtual ~Parser() = default;
  virtual std::optional<Record> next() = 0;
  /// Whether it has read records that `next` has yet to give.
  [[nodiscard]] virtual bool holds_records() const { return false; }
};

std::unique_ptr<Parser> parse_plain_text(Input& input);
std::unique_ptr<Parser> parse_fasttext(Input& input);
std::unique_ptr<Parser> parse_json(Input& input);
std::unique_ptr<Parser> parse_table(Input& input);

bool looks_like_fasttext(std::string_view sample);
bool looks_like_json(std::string_view sample, bool named_so);
/// For a file that may as well be one review a line.
bool looks_like_table(Input& input);

}  // namespace kan::formats
