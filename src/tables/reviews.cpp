#include "tables/reviews.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "tables/byte_source.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/odd_labels.hpp"
#include "tables/tags.hpp"
#include "text/no_answer.hpp"
#include "text/normalise.hpp"

namespace kan {
namespace {

std::string mapped_label(const Review& review, const ReadOptions& options, const Path& path) {
  const LabelMeaning meaning = meaning_of(review.label);
  if (options.label_map.contains(meaning)) return options.label_map.at(meaning);
  for (const auto& [from, to] : options.label_map) {
    if (meaning_of(to) == meaning) return to;
  }
  throw InputError("{}:{}: `data.label_map` does not say what {} becomes; add it", show(path),
                   review.line, quote(review.label));
}

/// What the user, the labels' spelling or their column's name says of labels from 1 to 5.
Stars stars_of(const ReviewFile& file, const ReadOptions& options) {
  if (!options.label_map.empty()) return Stars::keep;
  if (options.stars != Stars::automatic) return options.stars;
  const auto spells_stars = [](const Review& review) { return is_spelled_as_rating(review.label); };
  if (formats::names_ratings(file.reading.label_column) ||
      std::ranges::any_of(file.reviews, spells_stars))
    return Stars::merge;
  return formats::names_classes(file.reading.label_column) ? Stars::keep : Stars::automatic;
}

/// Our own CSV puts an apostrophe before what a spreadsheet would take for a formula.
std::string without_guard(std::string text) {
  if (text.starts_with('\'') && text.find_first_of("=+-@") == 1) text.erase(0, 1);
  return text;
}

/// Sorts records into the reviews of a file and those that it skips.
class Collector {
 public:
  Collector(const Path& path, const ReadOptions& options, std::size_t texts)
      : options_(options),
        texts_(texts),
        file_{.path = path,
              .new_classes = options.new_classes,
              .of_aspects = !options.aspect_column.empty()} {}

  void add(Record record) {
    if (repeats_.has_seen(record)) {
      skipped_[repeated_row].add(record.line);
      return;
    }
    std::string label = plain_spaces(record.label);
    if (options_.of_tags) label = class_of_tags(mapped_tags(record));
    if (label == no_tags) doubts_["no tag"].add(record.line);
    if (!record.text) {
      skipped_[record.fault.empty() ? "no text" : "malformed"].add(record.line);
    } else if (label.empty()) {
      skipped_["no label"].add(record.line);
    } else {
      record.text = without_guard(std::move(*record.text));
      if (record.text->empty()) empty_lines_.push_back(record.line);
      if (file_.of_aspects && record.aspect.empty())
        doubts_["a blank aspect, whose label is taken for the whole text's"].add(record.line);
      if (names_a_total(*record.text)) total_lines_.push_back(record.line);
      file_.reviews.push_back({file_.reviews.size() < texts_ ? std::move(*record.text) : "",
                               std::move(label), record.line, std::move(record.aspect)});
    }
  }

  ReviewFile finish(const Reading& reading) && {
    file_.reading = reading;
    file_.reading.skipped = std::move(skipped_);
    file_.reading.doubts = std::move(doubts_);
    settle_empty_texts();
    file_.stars = options_.of_tags ? Stars::keep : stars_of(file_, options_);
    if (options_.of_tags) return std::move(file_);
    settle_labels(file_, options_, total_lines_);
    if (!options_.label_map.empty()) map_labels();
    return std::move(file_);
  }

 private:
  /// A word that never labels a text is a status, such as that of a ticket which nobody rated.
  void settle_empty_texts() {
    if (empty_lines_.empty()) return;
    const auto is_empty = [&](const Review& review) {
      return std::ranges::binary_search(empty_lines_, review.line);
    };
    std::set<LabelMeaning> with_text;
    for (const Review& review : file_.reviews) {
      if (!is_empty(review)) with_text.insert(meaning_of(review.label));
    }
    std::erase_if(file_.reviews, [&](const Review& review) {
      const LabelMeaning meaning = meaning_of(review.label);
      const bool is_status =
          !meaning.second.empty() && !with_text.empty() && !with_text.contains(meaning);
      if (is_empty(review))
        (is_status ? file_.reading.skipped["no text"] : file_.reading.doubts["an empty text"])
            .add(review.line);
      return is_status;
    });
  }

  [[nodiscard]] Names mapped_tags(const Record& record) const {
    Names tags = tags_in(record.label);
    for (std::string& tag : tags) {
      tag = plain_spaces(tag);
      if (!options_.label_map.empty())
        tag = mapped_label({.label = tag, .line = record.line}, options_, file_.path);
    }
    return tags_in(class_of_tags(tags));
  }

  void map_labels() {
    for (Review& review : file_.reviews) {
      review.label = mapped_label(review, options_, file_.path);
      if (review.label.empty())
        file_.reading.skipped[worded("left out by `data.label_map`")].add(review.line);
    }
    std::erase_if(file_.reviews, [](const Review& review) { return review.label.empty(); });
  }

  const ReadOptions& options_;
  std::size_t texts_;
  ReviewFile file_;
  Tallies skipped_, doubts_;
  Repeats repeats_;
  std::vector<std::int64_t> total_lines_, empty_lines_;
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
  if (file.reviews.empty() && file.reading.skipped.contains("no label")) {
    throw InputError("{} has no labels, which are needed here; fill in the column {}", show(path),
                     quote(file.reading.label_column));
  }
  if (file.reviews.empty()) {
    throw InputError("{} holds no reviews; add some, or see kan_dist inspect for what was skipped",
                     show(path));
  }
  return file;
}

ReviewFile reviews_of(const Path& name, const Names& texts, const Names& labels,
                      const std::string& labels_name, const ReadOptions& options,
                      const Names& aspects) {
  Collector collector(name, options, texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    Record record;
    record.text = trim(texts[i]);
    record.label = labels.at(i);
    if (!aspects.empty()) record.aspect = trim(aspects.at(i));
    record.line = static_cast<std::int64_t>(i);
    collector.add(std::move(record));
  }
  ReviewFile file = std::move(collector).finish({.label_column = labels_name});
  file.of_aspects = !aspects.empty();
  if (file.reviews.empty()) throw InputError("there are no labelled reviews; give some");
  return file;
}

void skip_unjudged(ReviewFile& file, const std::function<bool(std::string_view)>& gets_no_label) {
  std::erase_if(file.reviews, [&](const Review& review) {
    const bool skipped = gets_no_label(review.text);
    if (skipped) {
      file.reading.skipped[is_no_answer(review.text) ? "no text" : "text that the task cannot read"]
          .add(review.line);
    }
    return skipped;
  });
  file.reading.doubts.erase("an empty text");
  if (file.reviews.empty())
    throw InputError("{} has no text to judge; check `data.text_column`, and the texts' language",
                     show(file.path));
}

ReviewFile read_unlabelled(const Path& path, const ReadOptions& options) {
  RecordReader reader(path, options, Purpose::prediction);
  ReviewFile file{.path = path, .of_aspects = !options.aspect_column.empty()};
  while (auto record = reader.next()) {
    if (record->text)
      file.reviews.push_back(
          {without_guard(std::move(*record->text)), "", record->line, std::move(record->aspect)});
  }
  file.reading = reader.reading();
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

std::string columns_used(const Path& path, const Reading& reading) {
  std::string used;
  for (const auto& [role, column] : {std::pair{"text", reading.text_column},
                                     {"labels", reading.label_column},
                                     {"dates", reading.date_column}}) {
    if (column.empty()) continue;
    const std::string sheet = reading.sheet.empty() ? "" : ", sheet " + quote(reading.sheet);
    used += used.empty() ? show_input(path) + sheet + ": " : ", ";
    used += fmt::format("{} from column {}", role, quote(column));
  }
  return used;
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
      !formats::is_fitting_name(reading.text_column, formats::Role::text) &&
      !formats::is_fitting_name(reading.label_column, formats::Role::label)) {
    remark(reading.header_line,
           worded("took this line for a header; `data.header` no makes it a review"));
  }
  if (reading.names_encoding && !reading.encoding.starts_with("UTF-")) {
    remarks.push_back(worded("{}: read as {}; if its letters look wrong, give `data.encoding`",
                             show(file.path), reading.encoding));
  }
  return remarks;
}

}  // namespace kan
