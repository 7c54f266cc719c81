#include "tables/odd_labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/scores.hpp"

namespace kan {
namespace {

using Counts = std::map<LabelMeaning, std::int64_t>;

/// What only programs write.
bool is_error_value(const std::string& word) {
  constexpr std::array values{"nan", "null", "<na>", "\\n", "#n/a"};
  return std::ranges::count(values, word) > 0 || word.starts_with("=sum(") ||
         word.starts_with("=average(") || (word.starts_with('#') && word.ends_with('!'));
}

/// What may also be a class, as in Mild, None and Severe.
bool may_mean_missing(const std::string& word) {
  constexpr std::array words{"na", "n/a", "n.a.", "none", "nil", "-", "--", "\u2014", "?", "."};
  return std::ranges::count(words, word) > 0;
}

/// What a help desk writes where a customer gave no score.
bool means_unrated(const std::string& word) {
  constexpr std::array words{"offered",  "unoffered",   "not offered",
                             "unrated",  "not rated",   "no rating",
                             "no score", "no response", "star_rating_unspecified"};
  return std::ranges::count(words, word) > 0;
}

bool means_missing(const LabelMeaning& meaning, const Counts& counts) {
  if (is_error_value(meaning.second)) return true;
  if (!may_mean_missing(meaning.second) ||
      (meaning.second.starts_with('-') && counts.contains(meaning_of("+"))))
    return false;
  std::int64_t classes = 0;
  std::int64_t rows = 0;
  bool all_numbers = true;
  bool all_sentiment = true;
  for (const auto& [other, count] : counts) {
    if (is_error_value(other.second) || may_mean_missing(other.second)) continue;
    ++classes;
    rows += count;
    all_numbers = all_numbers && other.second.empty();
    all_sentiment = all_sentiment && is_sentiment_word(other);
  }
  // Beside one class, it is the other.
  if (classes < 2) return classes == 1 && all_numbers;
  const bool is_rare = counts.at(meaning) * classes * 5 <= rows || counts.at(meaning) == 1;
  return is_rare || all_numbers || (all_sentiment && meaning.second != "none");
}

Counts count_labels(const ReviewFile& file) {
  Counts counts;
  for (const Review& review : file.reviews) ++counts[meaning_of(review.label)];
  return counts;
}

bool are_ratings(const Counts& counts) {
  std::int64_t balance = 0;
  bool high = false;
  for (const auto& [meaning, count] : counts) {
    balance += is_rating(meaning) ? count : -9 * count;
    high = high || (is_rating(meaning) && meaning.first >= 4);
  }
  return high && balance > 0;
}

template <typename Test>
void skip_if(ReviewFile& file, const char* reason, const Test& test) {
  std::erase_if(file.reviews, [&](const Review& review) {
    const bool skipped = test(review);
    if (skipped) file.reading.skipped[reason].add(review.line);
    return skipped;
  });
}

void drop_totals(ReviewFile& file, const std::vector<std::int64_t>& total_lines) {
  for (Counts counts = count_labels(file); file.reviews.size() > 2; file.reviews.pop_back()) {
    const Review& last = file.reviews.back();
    const LabelMeaning figure = meaning_of(last.label);
    // A review may well say "Average", and give three stars.
    if (!figure.second.empty() || counts.at(figure) > 1) return;
    counts.erase(figure);
    const bool stands_out = are_ratings(counts) && !is_rating(figure) && figure.first != 0;
    if (!stands_out && !std::ranges::binary_search(total_lines, last.line)) return;
    file.reading.skipped["a total"].add(last.line);
  }
}

/// Scores that are spelled otherwise, or are out of ten, become stars. A task that has learned them
/// as classes keeps those.
void turn_scores_into_stars(ReviewFile& file, const Names& classes) {
  const auto is_score = [](const std::string& name) { return score_in(name).value_or(0) > 1; };
  if (file.stars != Stars::merge || std::ranges::any_of(classes, is_score)) return;
  Scale scale;
  for (const Review& review : file.reviews) scale.add(review.label);
  scale.settle(file.reading.label_column);
  for (Review& review : file.reviews) {
    const std::optional<double> stars = scale.side_as_stars(review.label);
    if (stars && (scale.is_out_of_ten() || !meaning_of(review.label).second.empty()))
      review.label = fmt::format("{}", *stars);
    if (stars && scale.is_out_of_ten()) file.reading.doubts[scale.sides()].add(review.line);
  }
}

/// Away from three, so that only three itself has no side.
void round_half_stars(ReviewFile& file, const Names& classes) {
  for (Review& review : file.reviews) {
    const LabelMeaning meaning = meaning_of(review.label);
    if (!is_rating(meaning) || is_star(meaning) ||
        std::ranges::count(classes, meaning, meaning_of) > 0)
      continue;
    const double stars = meaning.first;
    review.label =
        fmt::format("{}", stars > 3 ? std::ceil(stars) : std::max(1.0, std::floor(stars)));
  }
}

void doubt_ratings(ReviewFile& file, bool skips) {
  const auto is_slip = [](const Review& review) { return !is_rating(meaning_of(review.label)); };
  if (skips) skip_if(file, "no usable label", is_slip);
  const Counts counts = count_labels(file);
  const bool may_be_four_classes = !counts.contains({5, ""}) && counts.contains({3, ""});
  for (const Review& review : file.reviews) {
    if (is_slip(review)) {
      file.reading
          .doubts[worded("a label that looks like a slip, which `data.skip_bad` would leave out")]
          .add(review.line);
    }
    if (may_be_four_classes && file.stars == Stars::merge) {
      file.reading
          .doubts[worded("labels up to 4 taken for stars; `data.stars` keep makes four classes")]
          .add(review.line);
    }
  }
}

}  // namespace

bool is_rated(const ReviewFile& file) { return are_ratings(count_labels(file)); }

bool names_a_total(std::string_view text) {
  constexpr std::array words{"",        "total", "totals", "grand total", "sum",   "count",
                             "average", "avg",   "mean",   "gesamt",      "summe", "mittelwert"};
  if (text.ends_with(':')) text.remove_suffix(1);
  return text.size() < 16 && std::ranges::count(words, ascii_lower(text)) > 0;
}

void settle_labels(ReviewFile& file, const ReadOptions& options,
                   const std::vector<std::int64_t>& total_lines) {
  const Counts counts = count_labels(file);
  std::map<LabelMeaning, bool> missing;
  for (const auto& [meaning, count] : counts) {
    const bool is_unrated =
        means_unrated(meaning.second) && formats::names_ratings(file.reading.label_column);
    missing[meaning] = (is_unrated || means_missing(meaning, counts)) &&
                       !options.label_map.contains(meaning) &&
                       std::ranges::count(options.classes, meaning, meaning_of) == 0;
  }
  skip_if(file, "no label",
          [&](const Review& review) { return missing[meaning_of(review.label)]; });
  drop_totals(file, total_lines);
  turn_scores_into_stars(file, options.classes);
  const bool named_as_classes = file.stars == Stars::keep && options.stars != Stars::keep;
  if (named_as_classes || !is_rated(file)) return;
  round_half_stars(file, options.classes);
  doubt_ratings(file, options.skip_bad);
}

}  // namespace kan
