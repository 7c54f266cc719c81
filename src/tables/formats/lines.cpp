// The two formats whose records are bare lines: plain text, and fastText's.
#include "base/text.hpp"
#include "tables/formats/parser.hpp"

namespace kan::formats {
namespace {

/// Where the first word that is a label starts.
std::size_t find_label(std::string_view line) {
  std::size_t at = line.find(fasttext_prefix);
  while (at != std::string_view::npos && at > 0 && line[at - 1] != ' ' && line[at - 1] != '\t') {
    at = line.find(fasttext_prefix, at + 1);
  }
  return at;
}

std::size_t label_end(std::string_view line, std::size_t start) {
  return std::min(line.find_first_of(" \t", start), line.size());
}

class PlainText final : public Parser {
 public:
  explicit PlainText(Input& input) : input_(input) {}

  std::optional<Record> next() override {
    const auto line = input_.lines.next();
    if (!line) return std::nullopt;
    const std::int64_t number = input_.lines.line_number();
    return Record{.text = input_.decode(*line, number), .line = number};
  }

 private:
  Input& input_;
};

class FastText final : public Parser {
 public:
  explicit FastText(Input& input) : input_(input) {}

  std::optional<Record> next() override {
    const auto line = input_.next_filled_line();
    if (!line) return std::nullopt;
    Record record{.line = input_.lines.line_number()};
    std::string text = input_.decode(*line, record.line);
    if (const std::size_t start = find_label(text); start != std::string::npos) {
      const std::size_t end = label_end(text, start);
      record.label =
          text.substr(start + fasttext_prefix.size(), end - start - fasttext_prefix.size());
      text.erase(start, end - start);
    }
    if (input_.labelled() && find_label(text) != std::string::npos) {
      throw BadRecord(record.line, "the review has several labels; keep one");
    }
    // fastText's own tutorial writes "__label__2 , text".
    std::string_view rest = trim(text);
    if (rest.starts_with(", ") && !record.label.empty()) rest = trim(rest.substr(1));
    record.text = rest;
    return record;
  }

 private:
  Input& input_;
};

}  // namespace

bool looks_like_fasttext(std::string_view sample) {
  sample = trim(sample);
  const std::string_view line = sample.substr(0, sample.find('\n'));
  const std::size_t start = find_label(line);
  if (start == std::string_view::npos) return false;
  // A CSV writer puts its separator after the label, and the file is then a table.
  const std::string_view word = line.substr(start, label_end(line, start) - start);
  return start > 0 || word.find_first_of(",;") == std::string_view::npos;
}

std::unique_ptr<Parser> parse_plain_text(Input& input) {
  input.reading.format = "text";
  if (input.labelled()) {
    input.refuse(
        1, worded("plain text has no labels, which are needed here; leave out `data.format` text"));
  }
  return std::make_unique<PlainText>(input);
}

std::unique_ptr<Parser> parse_fasttext(Input& input) {
  input.reading.format = "fasttext";
  return std::make_unique<FastText>(input);
}

}  // namespace kan::formats
