#include "data/reviews.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "data/formats/column_names.hpp"

namespace kan {
namespace {

std::string mapped_label(const Record& record, const ReadOptions& options, const Path& path) {
  const LabelMeaning meaning = meaning_of(record.label);
  if (options.label_map.empty()) return record.label;
  if (options.label_map.contains(meaning)) return options.label_map.at(meaning);
  for (const auto& [from, to] : options.label_map) {
    if (meaning_of(to) == meaning) return to;
  }
  throw InputError("{}:{}: `data.label_map` does not say what {} becomes; add it", show(path),
                   record.line, quote(record.label));
}

/// One "n/a" among ratings would otherwise make classes of all of them, without a word.
void find_odd_labels(ReviewFile& file, bool skips) {
  static const Names missing{"nan", "n/a", "null", "#n/a", "#div/0!", "#value!"};
  const auto is_rating = [](const Review& review) { return is_star(meaning_of(review.label)); };
  const auto is_high = [&](const Review& review) {
    return is_rating(review) && meaning_of(review.label).first >= 4;
  };
  const bool rated =
      10 * std::ranges::count_if(file.reviews, is_rating) > 9 * std::ssize(file.reviews) &&
      std::ranges::any_of(file.reviews, is_high);
  const auto is_odd = [&](const Review& review) {
    return rated ? !is_rating(review) : std::ranges::count(missing, ascii_lower(review.label)) > 0;
  };
  for (const Review& review : file.reviews) {
    if (!is_odd(review)) continue;
    (skips ? file.reading.skipped["no usable label"]
           : file.reading.doubts[worded(
                 "a label that looks like a slip, which `data.skip_bad` would leave out")])
        .add(review.line);
  }
  if (skips) std::erase_if(file.reviews, is_odd);

  const auto has = [](double stars) {
    return [stars](const Review& review) { return meaning_of(review.label).first == stars; };
  };
  if (!rated || std::ranges::any_of(file.reviews, has(5)) ||
      std::ranges::none_of(file.reviews, has(3)))
    return;
  for (const Review& review : file.reviews) {
    file.reading
        .doubts[worded(
            "labels up to 4 taken for stars; `data.label_map` 1=1,2=2,3=3,4=4 keeps four classes")]
        .add(review.line);
  }
}

/// Sorts records into the reviews of a file and those that it skips.
class Collector {
 public:
  Collector(const Path& path, const ReadOptions& options, std::size_t texts)
      : options_(options),
        texts_(texts),
        file_{.path = path, .mapped = !options.label_map.empty() || options.keep_stars} {}

  void add(Record record) {
    if (!record.text) {
      skipped_[record.fault.empty() ? "no text" : "malformed"].add(record.line);
    } else if (std::string label = mapped_label(record, options_, file_.path); label.empty()) {
      skipped_[worded("left out by `data.label_map`")].add(record.line);
    } else {
      if (record.text->empty()) doubts_["an empty text"].add(record.line);
      file_.reviews.push_back({file_.reviews.size() < texts_ ? std::move(*record.text) : "",
                               std::move(label), record.line});
    }
  }

  ReviewFile finish(const Reading& reading) && {
    file_.reading = reading;
    file_.reading.skipped = std::move(skipped_);
    file_.reading.doubts = std::move(doubts_);
    if (options_.label_map.empty()) find_odd_labels(file_, options_.skip_bad);
    return std::move(file_);
  }

 private:
  const ReadOptions& options_;
  std::size_t texts_;
  ReviewFile file_;
  Tallies skipped_, doubts_;
};

}  // namespace

ReviewFile survey_reviews(const Path& path, const ReadOptions& options, std::size_t texts) {
  RecordReader reader(path, options, Purpose::labelled);
  Collector collector(path, options, texts);
  while (auto record = reader.next()) collector.add(std::move(*record));
  return std::move(collector).finish(reader.reading());
}

ReviewFile read_reviews(const Path& path, const ReadOptions& options) {
  ReviewFile file = survey_reviews(path, options, std::numeric_limits<std::size_t>::max());
  if (file.reviews.empty()) {
    throw InputError("{} holds no reviews; add some, or see kan_dist inspect for what was skipped",
                     show(path));
  }
  return file;
}

ReviewFile reviews_of(const Path& name, const Names& texts, const Names& labels,
                      const ReadOptions& options) {
  Collector collector(name, options, texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    Record record;
    record.text = trim(texts[i]);
    record.label = labels.at(i);
    record.line = static_cast<std::int64_t>(i);
    collector.add(std::move(record));
  }
  ReviewFile file = std::move(collector).finish({});
  if (file.reviews.empty()) throw InputError("there are no labelled reviews; give some");
  return file;
}

void for_each_text(const Path& path, const ReadOptions& options,
                   const std::function<void(const std::string&)>& visit) {
  RecordReader reader(path, options, Purpose::prediction);
  Tallies skipped;
  while (const auto record = reader.next()) {
    if (record->text) {
      visit(*record->text);
    } else {
      skipped[record->fault.empty() ? "no text" : "malformed"].add(record->line);
    }
  }
  ReviewFile file{.path = path, .reading = reader.reading()};
  file.reading.skipped = skipped;
  for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);
}

Names remarks_on(const ReviewFile& file) {
  const Reading& reading = file.reading;
  Names remarks;
  const auto remark = [&](std::int64_t line, std::string_view text) {
    remarks.push_back(fmt::format("{}:{}: {}", show(file.path), line, text));
  };
  for (const auto& [reason, tally] : reading.skipped) {
    remark(tally.first_line,
           fmt::format("skipped {} from here on: {}", count_of(tally.count, "record"), reason));
  }
  for (const auto& [oddity, tally] : reading.doubts) {
    remark(tally.first_line,
           fmt::format("kept {} from here on with {}", count_of(tally.count, "review"), oddity));
  }
  for (const auto& [kind, tally] : reading.ignored) {
    if (kind == "blank") continue;
    remark(tally.first_line, fmt::format("passed over {}", count_of(tally.count, kind + " line")));
  }
  if (reading.header_line > 0 &&
      !formats::is_usual_name(reading.text_column, formats::Role::text) &&
      !formats::is_usual_name(reading.label_column, formats::Role::label)) {
    remark(reading.header_line,
           worded("took this line for a header; `data.header` no makes it a review"));
  }
  if (reading.encoding == "Windows-1252") {
    remarks.push_back(worded("{}: what is not UTF-8 was read as Windows-1252; see `data.encoding`",
                             show(file.path)));
  }
  return remarks;
}

}  // namespace kan
