#include "tables/writer.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <utility>
#include "base/text.hpp"
#include "base/vector_file.hpp"

namespace kan {

namespace {

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_binary()) return {value.get_binary().begin(), value.get_binary().end()};
  if (value.is_array() && (value.empty() || value[0].is_primitive())) {
    Names cells;
    for (const Json& element : value) cells.push_back(cell_of(element));
    return fmt::format("{}", fmt::join(cells, " "));
  }
  return value.is_string() ? value.get<std::string>() : std::string(trim(to_line(value)));
}

std::string line_of(Json answer) {
  if (!answer["id"].is_binary()) return to_line(answer);
  const std::string id = cell_of(std::exchange(answer["id"], 0));
  return to_line(answer).replace(std::string_view(R"({"id":)").size(), 1, id);
}

/// A name with no extension, or a neutral one, promises nothing.
AnswerWriter::Format format_for(const Path& output, bool csv) {
  using Format = AnswerWriter::Format;
  const std::string extension = ascii_lower(output.extension().string());
  if (extension == ".csv") return Format::csv;
  if (extension == ".xlsx" && !csv) return Format::workbook;
  if (names_json(output) && !csv) return extension == ".json" ? Format::json : Format::json_lines;
  constexpr std::array neutral{".txt", ".out", ".log", ".tmp", ".part"};
  if (std::ranges::count(neutral, extension) > 0 ||
      extension.find_first_not_of(".-_0123456789") == std::string::npos)
    return csv ? Format::csv : Format::json_lines;
  throw InputError("{} would hold {}; give it a name that ends in {}", show(output),
                   csv ? "CSV" : "another format than its name says",
                   csv ? ".csv" : ".csv, .xlsx, .jsonl or .json");
}

}  // namespace

bool names_json(const Path& output) {
  constexpr std::array extensions{".json", ".jsonl", ".ndjson"};
  return std::ranges::count(extensions, ascii_lower(output.extension().string())) > 0;
}

std::unique_ptr<PendingFile> open_output(const Path& output, const Path& input) {
  if (std::error_code missing;
      exists(output) && (!is_regular_file(output) || is_hdf5_file(output) ||
                         equivalent(output, input == "-" ? "/dev/stdin" : input, missing))) {
    throw InputError("{} is the input, a model or no plain file; give another name", show(output));
  }
  if (output.has_parent_path()) make_folder(output.parent_path());
  remove_temporaries_of(output);
  return std::make_unique<PendingFile>(output, Readers::usual, PendingFile::Naming::on_commit);
}

AnswerWriter::AnswerWriter(const Path& output, bool csv, Names columns, const Path& input)
    : output_(output),
      file_(output.empty() ? nullptr : open_output(output, input)),
      format_(format_for(output, csv)),
      columns_(std::move(columns)) {
  if (format_ == Format::json) waiting_ = "[\n";
}

void AnswerWriter::keep_columns(const Names& names) {
  kept_ = names;
  std::erase(columns_, "id");
}

void AnswerWriter::start() {
  if (std::exchange(has_started_, true)) return;
  Names header = kept_;
  for (const std::string& column : columns_) {
    const bool is_taken = std::ranges::count(kept_, ascii_lower(column), ascii_lower) > 0;
    header.push_back(is_taken ? "predicted " + column : column);
  }
  if (format_ == Format::csv) waiting_ = csv_line(header);
  if (format_ == Format::workbook) workbook_.emplace(output_).add_sheet("Answers", header);
}

void AnswerWriter::add(const Json& answer) {
  start();
  if (format_ == Format::json || format_ == Format::json_lines) {
    if (format_ == Format::json && std::exchange(has_answers_, true)) waiting_ += ',';
    waiting_ += line_of(answer);
    return;
  }
  Names cells = answer.value("cells", Names());
  cells.resize(kept_.size());
  for (const std::string& column : columns_) {
    constexpr std::string_view nesting = " of ";
    const std::size_t end = column.find(nesting);
    Json value = answer.value(column.substr(0, end), Json());
    if (value.is_object()) value = value.value(column.substr(end + nesting.size()), Json());
    cells.push_back(cell_of(value));
  }
  if (!workbook_) {
    waiting_ += csv_line(cells);
    return;
  }
  std::vector<Json> typed(cells.size());
  std::ranges::transform(cells, typed.begin(), typed_cell);
  workbook_->add_row(0, typed);
}

void AnswerWriter::flush() {
  start();
  file_ ? file_->write(waiting_) : print(waiting_);
  waiting_.clear();
}

void AnswerWriter::finish() {
  if (format_ == Format::json) waiting_ += "]\n";
  flush();
  if (workbook_) workbook_->write_to(*file_);
  if (file_) file_->commit();
}

}  // namespace kan
