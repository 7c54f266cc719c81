#include "tables/record_reader.hpp"

#include "base/text.hpp"
#include "tables/formats/parser.hpp"

namespace kan {
namespace {

using formats::Input;

bool names_columns(const ReadOptions& options) {
  return options.header || !options.text_columns.empty() || !options.id_column.empty() ||
         !options.aspect_column.empty() || !options.date_column.empty() ||
         !options.group_column.empty();
}

std::unique_ptr<formats::Parser> choose_parser(Input& input) {
  const ReadOptions& options = input.options;
  const std::string& format = options.format;
  const std::string extension = ascii_lower(unpacked_name(input.lines.name()).extension().string());
  if (const Container container = input.lines.container(); container != Container::text) {
    input.reading.format = container == Container::parquet ? "parquet" : "xlsx";
    input.reading.sheet = input.lines.sheet();
    return parse_table(input);
  }
  input.named_tsv = format == "tsv" || extension == ".tsv";
  if (format == "text") return parse_plain_text(input);
  if (format == "fasttext") return parse_fasttext(input);
  if (format == "json" || format == "jsonl") return parse_json(input);
  if (format != "auto" || options.separator) return parse_table(input);

  const bool named_json = extension == ".json" || extension == ".jsonl" || extension == ".ndjson";
  if (formats::looks_like_json(input.sample(), named_json)) return parse_json(input);
  if (formats::looks_like_fasttext(input.sample())) return parse_fasttext(input);
  const bool is_table = input.labelled() || extension == ".csv" || extension == ".tsv" ||
                        names_columns(options) || input.sample().starts_with(fasttext_prefix) ||
                        looks_like_table(input);
  return is_table ? parse_table(input) : parse_plain_text(input);
}

/// Standard input is never guessed at for answers line by line: a review may look like anything.
ReadOptions for_source(const Path& path, ReadOptions options, Purpose purpose) {
  const bool told = options.format != "auto" || options.separator || names_columns(options);
  if (path == "-" && purpose == Purpose::prediction && !told && !options.finds_date)
    options.format = "text";
  return options;
}

}  // namespace

std::int64_t total_of(const Tallies& tallies) {
  std::int64_t total = 0;
  for (const auto& entry : tallies) total += entry.second.count;
  return total;
}

struct RecordReader::Impl {
  Impl(LineReader lines, const ReadOptions& options, Purpose purpose)
      : input{std::move(lines), options, purpose} {
    input.reading.encoding = input.lines.encoding();
    parser = choose_parser(input);
    input.reading.names_encoding = options.encoding.empty();
  }

  Input input;
  std::unique_ptr<formats::Parser> parser;
};

RecordReader::RecordReader(const Path& path, const ReadOptions& options, Purpose purpose)
    : RecordReader(LineReader(path, options.encoding, options.sheet),
                   for_source(path, options, purpose), purpose) {}

RecordReader::RecordReader(LineReader lines, const ReadOptions& options, Purpose purpose)
    : impl_(std::make_unique<Impl>(std::move(lines), options, purpose)) {}

RecordReader::~RecordReader() = default;

std::optional<Record> RecordReader::next() {
  Input& input = impl_->input;
  try {
    auto record = impl_->parser->next();
    if (input.reading.encoding != input.lines.encoding())
      input.reading.encoding = input.lines.encoding();
    if (record && record->label.starts_with(fasttext_prefix) && input.reading.header_line == 0)
      record->label.erase(0, fasttext_prefix.size());
    return record;
  } catch (const formats::BadRecord& bad) {
    if (!input.options.skip_bad) {
      input.refuse(bad.line, worded("{}. `data.skip_bad` leaves such records out", bad.what()));
    }
    return Record{.line = bad.line, .fault = bad.what(), .cells = input.last_cells};
  }
}

bool RecordReader::ready() {
  if (impl_->parser->holds_records()) return true;
  LineReader& lines = impl_->input.lines;
  // Only plain text has records that are blank.
  const bool blanks_count = reading().format == "text";
  const auto has_record = [&] {
    const std::string_view text = lines.unread();
    const std::size_t start = blanks_count ? 0 : text.find_first_not_of(" \t\r\n,;");
    return text.find('\n', start) != std::string_view::npos;
  };
  constexpr std::size_t enough = 1 << 20;
  while (!lines.ended() && lines.unread().size() < enough && !has_record()) {
    if (!lines.more_is_ready()) return false;
    lines.read_more();
  }
  return true;
}

const Reading& RecordReader::reading() const { return impl_->input.reading; }

}  // namespace kan
