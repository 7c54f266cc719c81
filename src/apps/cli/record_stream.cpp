#include "apps/cli/record_stream.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "tables/reviews.hpp"
#include "text/no_answer.hpp"

namespace kan::cli {
namespace {

/// A number that would not be written again as it was, such as one of 23 digits, is kept as bytes.
Json id_of(const std::string& spelled, bool is_number) {
  if (!is_number) return spelled;
  const auto whole = parse_number<std::int64_t>(spelled);
  return whole ? Json(*whole) : Json::binary({spelled.begin(), spelled.end()});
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
    batch_.pros.push_back(record.pros);
    batch_.cons.push_back(record.cons);
    batch_.lines.push_back(record.fault.empty() ? record.line : 0);
    answers_.push_back({{"id", std::move(id)}});
    for (const std::string& cell : record.cells) bytes_ += cell.size();
    if (!record.cells.empty()) answers_.back()["cells"] = std::move(record.cells);
  }

  [[nodiscard]] bool full() const { return answers_.size() >= 512 || bytes_ >= 1 << 20; }

  void flush() {
    answerer_(batch_, answers_);
    for (const auto& [index, fault] : faults_) {
      for (const auto& [key, value] : answers_[index].items()) {
        if (key != "id" && key != "cells") value = nullptr;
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

void answer_records(const PredictArguments& arguments, const ReadOptions& options, Names columns,
                    const BatchAnswerer& answerer) {
  columns.insert(columns.begin(), "id");
  if (options.skip_bad) columns.emplace_back("error");
  if (options.keeps_cells && names_json(arguments.output))
    throw InputError("--keep-columns gives a table; give -o a name that ends in .csv or .xlsx");
  const bool csv =
      arguments.csv ||
      (options.keeps_cells && ascii_lower(Path(arguments.output).extension().string()) != ".xlsx");
  AnswerWriter writer(arguments.output, csv, std::move(columns), arguments.input);
  const auto write = [&](std::span<const Json> answers) {
    for (const Json& answer : answers) writer.add(answer);
    writer.flush();
  };
  stream_records(arguments.input, options, answerer, write, [&](const Reading& reading) {
    if (options.keeps_cells)
      writer.keep_columns(reading.columns.empty() ? Names{"text"} : reading.columns);
  });
  writer.finish();
}

void stream_records(const Path& input, const ReadOptions& options, const BatchAnswerer& answerer,
                    const std::function<void(std::span<const Json>)>& deliver,
                    const std::function<void(const Reading&)>& begin) {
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
    if (options.keeps_cells && record->fault.empty() && reader.reading().columns.empty())
      record->cells = {record->text.value_or("")};
    if (first && begin) begin(reader.reading());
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
