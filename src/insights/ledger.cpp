#include "insights/ledger.hpp"
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>
#include "base/error.hpp"
#include "base/text.hpp"
#include "insights/trends.hpp"
#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan::insights {

namespace {

std::string group_name_of(const Record& review) {
  constexpr std::size_t longest_name = 200;
  std::string name = plain_spaces(review.group);
  std::string_view beyond = name;
  while (!beyond.empty() && name.size() - beyond.size() < longest_name) take_character(beyond);
  name.resize(name.size() - beyond.size());
  return name;
}

Side side_of(double lean) {
  if (lean == 0) return Side::neither;
  return lean > 0 ? Side::praise : Side::complaint;
}

/// Highest for a length that says something.
double for_length(Stretch passage) {
  constexpr double ideal_bytes = 80;
  return 1 / (1 + std::pow(std::log(static_cast<double>(passage.end - passage.begin) / ideal_bytes),
                           2) /
                      2);
}

void keep_best(std::vector<Quote>& quotes, std::size_t most) {
  std::ranges::stable_sort(quotes, std::greater(), &Quote::merit);
  quotes.resize(std::min(quotes.size(), most));
}

/// What one review says of one subject.
class Saying {
 public:
  void add(double lean, Quote quote) {
    lean_ += lean;
    if (Quote& best = best_[side_of(lean)]; quote.merit >= best.merit) best = std::move(quote);
  }

  /// Returns its lean.
  double enter(const ReadReview& review, const Cell& cell, Subject& subject,
               std::size_t most_quotes) {
    subject.cells[cell].add(lean_, review.stars);
    std::vector<Quote>& quotes = subject.quotes[side_of(lean_)];
    // Praise and blame may cancel out, and then no passage is neutral.
    Quote& quote = quotes.emplace_back(
        std::move(best_.contains(side_of(lean_)) ? best_[side_of(lean_)] : best_.begin()->second));
    quote.id = review.record.id.value_or("");
    quote.line = review.record.line;
    if (quotes.size() >= 2 * most_quotes) keep_best(quotes, most_quotes);
    return lean_;
  }

 private:
  double lean_ = 0;
  std::map<Side, Quote> best_;
};

constexpr std::size_t quotes_of_a_theme = 1000;

std::size_t quotes_of_aspect(std::size_t place) {
  constexpr std::size_t commonest = 60;
  return place < commonest ? 300 : 10;
}

}  // namespace

void Ledger::survey(const ReadReview& review) {
  constexpr std::size_t most_groups = 100'000;
  ++findings_.reviews;
  if (const std::string name = group_name_of(review.record); !name.empty())
    ++groups_.try_emplace(fold_characters(name), Group{name}).first->second.reviews;
  if (groups_.size() > most_groups)
    throw InputError("{}:{}: `by` has over {} different values; name a column with fewer", file_,
                     review.record.line, most_groups);
  for (std::size_t i = 0; const PassageReading& passage : review.reading.passages) {
    sample_.add(review.text_of(passage), passage);
    for (const AspectOpinion& opinion : review.opinions[i++])
      terms_.add(opinion.mention, review.text);
  }
}

void Ledger::settle(Themes themes) {
  constexpr std::size_t most_compared = 200;
  constexpr std::size_t most_apart = 2000;
  themes_ = std::move(themes);
  for (const auto& [name, side] : themes_.all())
    findings_.themes.push_back({.name = name, .side = side});
  blame_.resize(findings_.themes.size());

  std::vector<std::pair<std::string, Group>> ranked(groups_.begin(), groups_.end());
  std::ranges::stable_sort(ranked, std::greater(), [](auto& one) { return one.second.reviews; });
  for (std::size_t place = 0; place < std::min(ranked.size(), most_apart); ++place) {
    group_places_[ranked[place].first] = static_cast<std::int32_t>(place);
    if (place < most_compared) findings_.groups.push_back(ranked[place].second);
  }
  if (ranked.size() > most_compared) {
    findings_.notice(worded("`by` has {} values, of which the {} with most reviews are compared",
                            ranked.size(), most_compared),
                     fmt::format("Of {} groups, the {} with most reviews are compared.",
                                 ranked.size(), most_compared));
  }
  grouping_ = terms_.group(findings_.reviews);
  if (grouping_.mentions_left_out > 0) {
    findings_.notice(
        fmt::format("only the {} commonest terms are counted, which leaves out {} of rarer ones",
                    Terms::most_grouped, count_of(grouping_.mentions_left_out, "mention")),
        "");
  }
  findings_.aspects = std::move(grouping_.aspects);
}

Cell Ledger::cell_of(const ReadReview& review) const {
  Cell cell;
  if (const auto found = group_places_.find(fold_characters(group_name_of(review.record)));
      found != group_places_.end())
    cell.group = found->second;
  if (!review.day) return cell;
  const std::vector<Day>& periods = findings_.periods;
  cell.period = static_cast<std::int16_t>(std::ranges::upper_bound(periods, *review.day) -
                                          periods.begin() - 1);
  if (findings_.middle && *review.day >= findings_.earlier_from)
    cell.half = *review.day < *findings_.middle ? 0 : 1;
  return cell;
}

void Ledger::count_without_theme(const ReadReview& review) {
  Saying said;
  for (const PassageReading& passage : review.reading.passages) {
    said.add(-1, {.passage = std::string(review.text_of(passage)),
                  .merit = passage.side == Side::complaint
                               ? passage.probability * for_length(passage.place)
                               : 0});
  }
  // A review in another language has no passages.
  if (review.reading.passages.empty())
    said.add(-1, {.passage = std::string(sentences_in(review.text).at(0).of(review.text))});
  said.enter(review, {}, findings_.without_theme, quotes_of_a_theme);
}

void Ledger::count_themes(const ReadReview& review, const Cell& cell, Entry& entry) {
  std::map<std::size_t, Saying> said;
  std::set<std::pair<std::size_t, std::size_t>> named;
  for (std::size_t i = 0; i < review.reading.passages.size(); ++i) {
    const PassageReading& passage = review.reading.passages[i];
    for (const auto& [theme, cosine] : themes_.of(review.text_of(passage), passage)) {
      said[theme].add(static_cast<int>(passage.side) * double{passage.probability},
                      {.passage = std::string(review.text_of(passage)),
                       .merit = cosine * passage.probability * for_length(passage.place)});
      for (const AspectOpinion& opinion : review.opinions[i]) {
        const auto aspect = grouping_.aspect_of(opinion.mention);
        if (aspect && passage.side != Side::neither) named.emplace(theme, *aspect);
      }
    }
  }
  for (auto& [theme, saying] : said)
    entry.themes[theme] = saying.enter(review, cell, findings_.themes[theme], quotes_of_a_theme);
  for (const auto& [theme, aspect] : named) ++findings_.themes[theme].aspects[aspect];

  const auto complaints = static_cast<double>(
      std::ranges::count_if(entry.themes, [](auto& one) { return one.second < 0; }));
  const bool is_negative = review.reading.side == Side::complaint;
  if (complaints == 0 && is_negative) count_without_theme(review);
  if (complaints == 0 && !is_negative) content_.add(0, review.stars);
  for (const auto& [theme, lean] : entry.themes) {
    if (lean >= 0 || review.stars == 0) continue;
    blame_[theme].first += 1 / complaints;
    blame_[theme].second += review.stars / complaints;
  }
}

void Ledger::count_aspects(const ReadReview& review, const Cell& cell, Entry& entry) {
  std::map<std::size_t, Saying> said;
  for (const auto& [mention, lean] : review.opinions | std::views::join) {
    const auto aspect = grouping_.aspect_of(mention);
    if (!aspect) continue;
    const std::size_t start = mention.sentence.begin;
    said[*aspect].add(lean, {.passage = std::string(mention.sentence.of(review.text)),
                             .aspect = {mention.place.begin - start, mention.place.end - start},
                             .merit = std::pow(lean, 4) * std::sqrt(mention.confidence) *
                                      for_length(mention.sentence)});
  }
  for (auto& [aspect, saying] : said)
    entry.aspects[aspect] =
        saying.enter(review, cell, findings_.aspects[aspect], quotes_of_aspect(aspect));
  findings_.reviews_with_aspects += said.empty() ? 0 : 1;
}

Entry Ledger::count(const ReadReview& review) {
  const Cell cell = cell_of(review);
  findings_.overall.cells[cell].add(static_cast<int>(review.reading.side), review.stars);
  Entry entry;
  count_themes(review, cell, entry);
  count_aspects(review, cell, entry);
  return entry;
}

Findings Ledger::finish() && {
  find_trends(findings_);
  std::vector<Subject>& aspects = findings_.aspects;
  std::vector<std::size_t> order(aspects.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return aspects[i].count.mentions; });
  std::vector<std::size_t> places(order.size());
  std::vector<Subject> sorted;
  for (const std::size_t i : order) {
    places[i] = sorted.size();
    for (auto& [side, quotes] : aspects[i].quotes) keep_best(quotes, quotes_of_aspect(i));
    sorted.push_back(std::move(aspects[i]));
  }
  aspects = std::move(sorted);

  findings_.without_theme.count = findings_.without_theme.cells[{}];
  for (auto& [side, quotes] : findings_.without_theme.quotes) keep_best(quotes, quotes_of_a_theme);

  // Where everyone complains, five stars are the measure.
  const double content_stars = content_.rated > 0 ? content_.mean_stars() : 5;
  for (std::size_t i = 0; Subject& theme : findings_.themes) {
    const auto [reviews, stars] = blame_[i++];
    if (findings_.has_stars())
      theme.stars_lost = std::max(0.0, reviews * content_stars - stars) /
                         static_cast<double>(findings_.overall.count.rated);
    for (auto& [side, quotes] : theme.quotes) keep_best(quotes, quotes_of_a_theme);
    for (const auto& [aspect, count] : std::exchange(theme.aspects, {}))
      theme.aspects[places[aspect]] = count;
  }
  std::ranges::stable_sort(findings_.themes, std::greater(), [](const Subject& theme) {
    return std::tuple(theme.stars_lost, theme.count.negative, theme.count.positive);
  });
  return std::move(findings_);
}

}  // namespace kan::insights
