#include <fmt/ranges.h>

#include <cmath>
#include <optional>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/json.hpp"
#include "kan/core/log.hpp"
#include "kan/core/text.hpp"
#include "kan/serve/predictor.hpp"

namespace kan::cli {
namespace {

/// Later digits depend on which reviews share a batch.
double rounded(double probability) { return std::round(probability * 1e6) / 1e6; }

/// Spells the answers for one task.
class AnswerFormat {
 public:
  AnswerFormat(const TaskRecord& task, const PredictArguments& arguments, bool reports_faults)
      : task_(task),
        arguments_(arguments),
        csv_(arguments.csv || ascii_lower(arguments.output).ends_with(".csv")),
        reports_faults_(reports_faults) {}

  [[nodiscard]] std::string header() const {
    if (!csv_) return "";
    Names cells{"id", "task", "label", "probability"};
    for (const std::string& name : arguments_.probabilities ? task_.classes : Names()) {
      cells.push_back("probability of " + name);
    }
    if (arguments_.tokens) cells.emplace_back("tokens");
    if (reports_faults_) cells.emplace_back("error");
    return csv_line(cells);
  }

  [[nodiscard]] std::string line(const Record& record, const Answer& answer) const {
    return csv_ ? as_csv(record, answer) : as_json(record, answer);
  }

 private:
  [[nodiscard]] std::string as_json(const Record& record, const Answer& answer) const {
    const std::string id = record.id.value_or("");
    Json json{{"id", record.id_is_number ? Json::parse(id) : Json(id)},
              {"task", task_.name},
              {"label", task_.classes[answer.label]},
              {"probability", rounded(answer.probabilities[answer.label])}};
    if (!record.fault.empty()) {
      json["label"] = json["probability"] = nullptr;
      json["error"] = fault_of(record);
      return to_line(json);
    }
    for (std::size_t i = 0; arguments_.probabilities && i < task_.classes.size(); ++i) {
      json["probabilities"][task_.classes[i]] = rounded(answer.probabilities[i]);
    }
    if (arguments_.tokens) json["tokens"] = answer.tokens;
    return to_line(json);
  }

  [[nodiscard]] std::string as_csv(const Record& record, const Answer& answer) const {
    const auto spelled = [](double probability) { return fmt::format("{:.6f}", probability); };
    Names cells{record.id.value_or(""), task_.name, task_.classes[answer.label],
                spelled(answer.probabilities[answer.label])};
    if (arguments_.probabilities) {
      std::ranges::transform(answer.probabilities, std::back_inserter(cells), spelled);
    }
    if (arguments_.tokens) cells.push_back(fmt::format("{}", fmt::join(answer.tokens, " ")));
    if (!record.fault.empty()) std::fill(cells.begin() + 2, cells.end(), "");
    if (reports_faults_) cells.push_back(record.fault.empty() ? "" : fault_of(record));
    return csv_line(cells);
  }

  static std::string fault_of(const Record& record) {
    return fmt::format("line {}: {}", record.line, record.fault);
  }

  const TaskRecord& task_;
  const PredictArguments& arguments_;
  bool csv_;
  bool reports_faults_;
};

/// Answers records in batches, but holds none back while the input is silent.
class Stream {
 public:
  Stream(Predictor& predictor, int task, const PredictArguments& arguments)
      : predictor_(predictor),
        task_(task),
        arguments_(arguments),
        options_(predictor.settings()),
        format_(predictor.model().identity.tasks[task], arguments, options_.skip_bad) {}

  void run() {
    RecordReader reader(arguments_.input, options_, Purpose::prediction);
    if (!arguments_.output.empty()) file_.emplace(arguments_.output);
    write(format_.header());
    while (auto record = next(reader)) {
      constexpr std::size_t most_records = 512;
      constexpr std::size_t most_bytes = 1 << 20;
      add(std::move(*record));
      if (records_.size() >= most_records || bytes_ >= most_bytes || !reader.ready()) flush();
    }
    flush();
    if (file_) file_->commit();
    for (const auto& [what, tally] : oddities_) {
      log::warn("{}:{}: {} from here on {}", show(arguments_.input), tally.first_line,
                count_of(tally.count, "record"), what);
    }
    for (const auto& remark : remarks_on({.path = arguments_.input, .reading = reader.reading()})) {
      log::warn("{}", remark);
    }
  }

 private:
  std::optional<Record> next(RecordReader& reader) {
    try {
      return reader.next();
    } catch (const InputError&) {
      flush();
      throw;
    }
  }

  void add(Record record) {
    ++count_;
    if (!record.id) {
      record.id = std::to_string(count_);
      record.id_is_number = true;
    }
    if (!record.text) {
      oddities_[record.fault.empty() ? "had no text, and got the answer for an empty review"
                                     : "could not be read, and got no label"]
          .add(record.line);
    }
    texts_.push_back(std::exchange(record.text, {}).value_or(""));
    bytes_ += texts_.back().size() + record.id->size();
    records_.push_back(std::move(record));
  }

  void flush() {
    const std::vector<Answer> answers = predictor_.answer(task_, texts_, arguments_.tokens);
    std::string lines;
    for (std::size_t i = 0; i < answers.size(); ++i) lines += format_.line(records_[i], answers[i]);
    write(lines);
    records_.clear();
    texts_.clear();
    bytes_ = 0;
  }

  void write(std::string_view text) { file_ ? file_->write(text) : print(text); }

  Predictor& predictor_;
  int task_;
  const PredictArguments& arguments_;
  ReadOptions options_;
  AnswerFormat format_;
  std::optional<PendingFile> file_;
  std::vector<Record> records_;
  Names texts_;
  std::size_t bytes_ = 0;
  std::int64_t count_ = 0;
  Tallies oddities_;
};

}  // namespace

int predict(const Job& job, const ModelArguments& model, const PredictArguments& predict) {
  return alone(job, [&] {
    const Path output = predict.output;
    if (std::error_code missing;
        exists(output) && (!is_regular_file(output) || is_hdf5_file(output) ||
                           equivalent(output, predict.input, missing))) {
      throw InputError("-o {} is the input, a model or no plain file; give another name",
                       show(output));
    }
    if (output.has_parent_path()) make_folder(output.parent_path());
    Predictor predictor(model.file, overrides_from(model.settings));
    Stream(predictor, predictor.model().task_index(model.task, model.file), predict).run();
  });
}

}  // namespace kan::cli
