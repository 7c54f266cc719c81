#include <fmt/ranges.h>

#include "api/inspect.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "tables/labels.hpp"
#include "text/tokenizer.hpp"

namespace kan::api {
namespace {

/// Gathers what is said about one file of reviews.
class FileDescription {
 public:
  void preview(std::int64_t line, const std::string& text, const std::string& label) {
    if (preview_.size() == preview_size) return;
    Json& entry =
        preview_.emplace_back(Json{{"line", line}, {"text", text}, {"tokens", tokenize(text)}});
    if (!label.empty()) entry["label"] = label;
    shown_.push_back({fmt::format("line {}", line), label, quote(text)});
  }

  Description finish(const Path& path, const Reading& reading, std::int64_t examples,
                     const Json& labels, const std::string& problem) {
    Json json{{"kind", "reviews"},
              {"file", path.string()},
              {"examples", examples},
              {"skipped", total_of(reading.skipped)},
              {"labels", labels},
              {"skipped_because", counts("skipped", reading.skipped)},
              {"doubts", counts("doubt", reading.doubts)},
              {"ignored_lines", counts("passed over", reading.ignored)},
              {"read_as", how_read(reading)},
              {"preview", preview_}};
    for (const auto& [label, count] : labels.items()) {
      facts_.push_back({"label", fmt::format("{}: {}", label, count.dump())});
    }
    if (!problem.empty()) json["problem"] = problem;
    return {json, fmt::format("{}: {}\n{}\n{}", show(path), count_of(examples, "review"),
                              format_table(facts_, 2), format_table(shown_, 3))};
  }

 private:
  Json counts(const char* what, const Tallies& tallies) {
    Json json = Json::object();
    for (const auto& [kind, tally] : tallies) {
      json[kind] = tally.count;
      facts_.push_back(
          {what, fmt::format("{}: {}, first on line {}", kind, tally.count, tally.first_line)});
    }
    return json;
  }

  Json how_read(const Reading& reading) {
    const std::string header =
        reading.header_line > 0 ? fmt::format("line {}", reading.header_line) : "";
    Json json;
    auto next_row = facts_.begin();
    for (const auto& [key, value] : {std::pair{"format", reading.format},
                                     {"sheet", reading.sheet},
                                     {"encoding", reading.encoding},
                                     {"separator", reading.separator},
                                     {"header", header},
                                     {"text_column", reading.text_column},
                                     {"label_column", reading.label_column},
                                     {"id_column", reading.id_column}}) {
      if (value.empty()) continue;
      json[key] = value;
      next_row = facts_.insert(next_row, {key, value}) + 1;
    }
    return json;
  }

  Json preview_ = Json::array();
  std::vector<Names> facts_;
  std::vector<Names> shown_;
};

}  // namespace

Description describe_reviews(ReviewFile file) {
  if (file.reviews.empty() && file.reading.skipped.empty()) {
    throw InputError("{} holds no reviews; check that it is the right file", show(file.path));
  }
  const Labels labels(file);
  FileDescription description;
  std::vector<std::int64_t> counts(labels.classes().size());
  std::int64_t examples = 0;
  for (const Review& review : file.reviews) {
    if (const auto label = labels.classify(file.path, review)) {
      ++counts[*label];
      ++examples;
      description.preview(review.line, review.text, labels.classes()[*label]);
    } else {
      file.reading.skipped["three stars"].add(review.line);
    }
  }
  Json by_label = Json::object();
  for (std::size_t i = 0; i < counts.size(); ++i) by_label[labels.classes()[i]] = counts[i];
  std::string problem;
  try {
    labels.require_trainable(file);
  } catch (const InputError& error) {
    problem = error.what();
    log::warn("{}", problem);
  }
  return description.finish(file.path, file.reading, examples, by_label, problem);
}

Description describe_unlabelled(const Path& path, const ReadOptions& options) {
  RecordReader reader(path, options, Purpose::prediction);
  FileDescription description;
  Tallies skipped;
  std::int64_t examples = 0;
  while (const auto record = reader.next()) {
    if (!record->fault.empty()) {
      skipped["malformed"].add(record->line);
      continue;
    }
    ++examples;
    description.preview(record->line, record->text.value_or(""), "");
  }
  Reading reading = reader.reading();
  reading.skipped = skipped;
  return description.finish(path, reading, examples, Json::object(), "");
}

}  // namespace kan::api
