#include "apps/cli/record_stream.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/log.hpp"
#include "core/text.hpp"
#include "data/reviews.hpp"
#include "store/vector_file.hpp"
#include "text/no_answer.hpp"

namespace kan::cli {
namespace {

/// A number that would not be written again as it was, such as one of 23 digits, is kept as bytes.
Json id_of(const std::string& spelled, bool is_number) {
  if (!is_number) return spelled;
  const auto whole = parse_number<std::int64_t>(spelled);
  return whole ? Json(*whole) : Json::binary({spelled.begin(), spelled.end()});
}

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
  if (names_json(output) && !csv) return extension == ".json" ? Format::json : Format::json_lines;
  constexpr std::array neutral{".txt", ".out", ".log", ".tmp", ".part"};
  if (std::ranges::count(neutral, extension) > 0 ||
      extension.find_first_not_of(".-_0123456789") == std::string::npos)
    return csv ? Format::csv : Format::json_lines;
  throw InputError("{} would hold {}; give it a name that ends in {}", show(output),
                   csv ? "CSV" : "another format than its name says",
                   csv ? ".csv" : ".csv, which spreadsheets open, in .jsonl or in .json");
}

class Batches {
 public:
  using Deliver = std::function<void(std::span<const Json>)>;

  Batches(const BatchAnswerer& answerer, const Deliver& deliver, bool of_aspects)
      : answerer_(answerer), deliver_(deliver), of_aspects_(of_aspects) {}

  void add(Record record) {
    ++count_;
    Json id = count_;
    if (record.id) id = id_of(*record.id, record.id_is_number);
    bytes_ += record.text.value_or("").size() + record.id.value_or("").size();
    if (!record.fault.empty()) {
      oddities["could not be read, and got no answer"].add(record.line);
      faults_[answers_.size()] = fmt::format("line {}: {}", record.line, record.fault);
    } else if (is_no_answer(record.text.value_or(""))) {
      oddities["had no text to judge"].add(record.line);
    } else if (of_aspects_ && trim(record.aspect).empty()) {
      oddities["had no aspect, and got the answer for the whole text"].add(record.line);
    }
    batch_.texts.push_back(std::move(record.text).value_or(""));
    batch_.aspects.push_back(std::move(record.aspect));
    batch_.tasks.push_back(std::move(record.task));
    batch_.lines.push_back(record.fault.empty() ? record.line : 0);
    answers_.push_back({{"id", std::move(id)}});
  }

  [[nodiscard]] bool full() const { return answers_.size() >= 512 || bytes_ >= 1 << 20; }

  void flush() {
    answerer_(batch_, answers_);
    for (const auto& [index, fault] : faults_) {
      for (const auto& [key, value] : answers_[index].items()) {
        if (key != "id") value = nullptr;
      }
      answers_[index].erase("warning");
      answers_[index]["error"] = fault;
    }
    deliver_(answers_);
    batch_ = {};
    answers_.clear();
    faults_.clear();
    bytes_ = 0;
  }

  Tallies oddities;

 private:
  const BatchAnswerer& answerer_;
  const Deliver& deliver_;
  bool of_aspects_;
  RecordBatch batch_;
  std::vector<Json> answers_;
  std::map<std::size_t, std::string> faults_;
  std::size_t bytes_ = 0;
  std::int64_t count_ = 0;
};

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
    : file_(output.empty() ? nullptr : open_output(output, input)),
      format_(format_for(output, csv)),
      columns_(std::move(columns)) {
  if (format_ == Format::csv) waiting_ = csv_line(columns_);
  if (format_ == Format::json) waiting_ = "[\n";
}

void AnswerWriter::add(const Json& answer) {
  if (format_ != Format::csv) {
    if (format_ == Format::json && std::exchange(has_answers_, true)) waiting_ += ',';
    waiting_ += line_of(answer);
    return;
  }
  Names cells;
  for (const std::string& column : columns_) {
    constexpr std::string_view nesting = " of ";
    const std::size_t end = column.find(nesting);
    Json value = answer.value(column.substr(0, end), Json());
    if (value.is_object()) value = value.value(column.substr(end + nesting.size()), Json());
    cells.push_back(cell_of(value));
  }
  waiting_ += csv_line(cells);
}

void AnswerWriter::flush() {
  file_ ? file_->write(waiting_) : print(waiting_);
  waiting_.clear();
}

void AnswerWriter::finish() {
  if (format_ == Format::json) waiting_ += "]\n";
  flush();
  if (file_) file_->commit();
}

void answer_records(const PredictArguments& arguments, const ReadOptions& options, Names columns,
                    const BatchAnswerer& answerer) {
  columns.insert(columns.begin(), "id");
  if (options.skip_bad) columns.emplace_back("error");
  AnswerWriter writer(arguments.output, arguments.csv, std::move(columns), arguments.input);
  stream_records(arguments.input, options, answerer, [&](std::span<const Json> answers) {
    for (const Json& answer : answers) writer.add(answer);
    writer.flush();
  });
  writer.finish();
}

void stream_records(const Path& input, const ReadOptions& options, const BatchAnswerer& answerer,
                    const std::function<void(std::span<const Json>)>& deliver) {
  RecordReader reader(input, options, Purpose::prediction);
  Batches batches(answerer, deliver, !options.aspect_column.empty());
  const auto next = [&] {
    try {
      return reader.next();
    } catch (const InputError&) {
      batches.flush();
      throw;
    }
  };
  for (bool first = true; auto record = next(); first = false) {
    const std::string columns = first ? columns_used(input, reader.reading()) : "";
    if (!columns.empty()) log::info("{}", columns);
    batches.add(std::move(*record));
    if (batches.full() || !reader.ready()) batches.flush();
  }
  batches.flush();
  for (const auto& [what, tally] : batches.oddities) {
    log::warn("{}:{}: {} from here on {}", show(input), tally.first_line,
              count_of(tally.count, "record"), what);
  }
  for (const auto& remark : remarks_on({.path = input, .reading = reader.reading()}))
    log::warn("{}", remark);
}

}  // namespace kan::cli
