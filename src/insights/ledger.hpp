#pragma once

#include "insights/reader.hpp"
#include "insights/terms.hpp"
#include "insights/themes.hpp"
#include "tables/record_reader.hpp"

namespace kan::insights {

/// A review with all that the model says of it.
struct ReadReview {
  [[nodiscard]] std::string_view text_of(const PassageReading& passage) const {
    return passage.place.of(text);
  }

  Record record;
  std::string text;
  std::optional<Day> day;
  double stars = 0;
  ReviewReading reading;
  std::vector<std::vector<AspectOpinion>> opinions;  ///< in each passage
};

/// What a review was counted under, each with its lean.
struct Entry {
  std::map<std::size_t, double> themes, aspects;
};

/// Counts any number of reviews in bounded memory. Which terms are one aspect, and what the themes
/// are, is known only once all have been surveyed, so each review comes twice.
class Ledger {
 public:
  /// `findings` has the periods.
  Ledger(std::string file, Findings findings)
      : file_(std::move(file)), findings_(std::move(findings)) {}

  /// Throws InputError if there are too many groups to compare.
  void survey(const ReadReview& review);
  [[nodiscard]] const PassageSample& sample() const { return sample_; }
  /// Between the two rounds.
  void settle(Themes themes);
  Entry count(const ReadReview& review);
  /// Until `finish`, its subjects are in the order that an Entry numbers them.
  [[nodiscard]] Findings& findings() { return findings_; }
  [[nodiscard]] Findings finish() &&;

 private:
  [[nodiscard]] Cell cell_of(const ReadReview& review) const;
  void count_without_theme(const ReadReview& review);
  void count_themes(const ReadReview& review, const Cell& cell, Entry& entry);
  void count_aspects(const ReadReview& review, const Cell& cell, Entry& entry);

  std::string file_;
  Findings findings_;
  Terms terms_;
  PassageSample sample_;
  Grouping grouping_;
  Themes themes_;
  std::map<std::string, Group> groups_;  ///< by their folded names
  std::map<std::string, std::int32_t> group_places_;
  Count content_;  ///< the reviews that complain of no theme
  std::vector<std::pair<double, double>>
      blame_;  ///< each theme's share of rated reviews, and of their stars
};

}  // namespace kan::insights
