#include "tables/formats/chooser.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/formats/halves.hpp"
#include "tables/formats/profile.hpp"

namespace kan::formats {
namespace {

constexpr double implausible = -100;

/// Scores are in doublings: twice the prose, or twice the variety, is worth 1.
double text_score(const Profile& cells, double name, const Sample& sample) {
  const bool named = name >= fitting_name;
  if (cells.filled == 0 || (named && cells.filled < 4 && cells.words == 0))
    return named ? name - (sample.whole_file ? 20 : 3) : implausible;
  // Short ids look like words.
  if (cells.phrases == 0 && cells.with_digits == cells.filled) name = std::min(name, 0.0);
  const bool is_long = cells.prose >= 20 * cells.filled && !cells.repeats();
  if (!cells.mostly(2 * cells.words) || (name < 0 && !is_long)) return implausible;
  const double content = std::log2(cells.prose / static_cast<double>(sample.rows.size()) *
                                   cells.distinct / cells.filled);
  if (!cells.repeats()) return name + content;
  // A product's name repeats, and so does a verdict of one word.
  if (!named) return sample.names.empty() || cells.distinct > 20 ? content : implausible;
  return (cells.mostly(cells.phrases) ? name : name / 4) + content;
}

double label_score(const Profile& cells, double name, bool is_rating, const Sample& sample) {
  const auto rows = static_cast<double>(sample.rows.size());
  const bool is_varied = cells.distinct > std::max(2.0, std::min(rows - 1, 5 + rows / 4));
  const bool is_prose = cells.phrases == rows && cells.distinct == rows;
  // A column that starts with one value may be the label of a sorted file.
  const bool is_constant = cells.distinct == 1 && rows > 1;
  // Many a column beside the label holds numbers from 1 to 5.
  const double for_ratings = name >= usual_name ? 3 : 1;
  const double meaning = cells.mostly(cells.sentiments)
                             ? 3
                             : for_ratings * (is_rating || cells.mostly(cells.stars) ? 1 : 0);
  if (is_rating) name = std::max(name, fitting_name);
  const bool are_too_many =
      cells.distinct > 10 && (name < plain_name ? is_varied : 2 * cells.distinct > rows);
  if (name >= fitting_name && are_too_many && meaning == 0) return name - plain_name - 2;
  if (name >= fitting_name)
    return cells.filled == 0 ? name - 6 : std::max(name, std::min(plain_name, name + meaning));
  if (is_varied || is_prose || name < 0 || 2 * cells.filled < rows || cells.mostly(cells.dates) ||
      (is_constant && sample.whole_file))
    return implausible;
  if (cells.mostly(cells.sentiments)) return name + meaning;
  return name - (is_constant && cells.words > 0 ? 2 : 0);
}

/// The time of scraping spans few days, whatever its column is named.
double date_score(const Profile& cells, double name, bool is_spelled) {
  // A number passes for a date only under a date's name.
  if (cells.mostly(cells.dates) && (name > 0 || (name == 0 && is_spelled)))
    return cells.days == 1 && cells.filled > 1 ? -2 + name / 100
                                               : name + 1.5 * std::log2(cells.days);
  // Even if its dates cannot be read, so that the user is told.
  const bool is_meant =
      name == settling_name ? cells.filled > 0 : name >= 0 && cells.mostly(cells.ages);
  return is_meant ? -1 : implausible;
}

class Chooser {
 public:
  Chooser(const Sample& sample, const Input& input) : sample_(sample), input_(input) {
    for (std::size_t column = 0; column < sample.width; ++column) {
      free_.push_back(column);
      profiles_.emplace_back(sample.rows, column);
    }
  }

  Columns choose() {
    const ReadOptions& options = input_.options;
    const bool labelled = input_.labelled();
    Columns columns{.has_escapes = !sample_.of_fields};
    for (const std::string& name : options.text_columns)
      columns.text.push_back(take(find(name, worded("`data.text_column`"))));
    columns.label = given(labelled || options.finds_stars ? options.label_column : "",
                          worded("`data.label_column`"));
    columns.id = given(options.id_column, worded("`data.id_column`"));
    columns.aspect = given(options.aspect_column, worded("`data.aspect_column`"));
    columns.date = given(options.date_column, worded("`date_column`"));
    columns.group = given(options.group_column, worded("`by`"));
    if (!columns.label && options.finds_stars) columns.label = column_of_stars();
    if (!columns.label && options.of_tags && labelled) columns.label = column_of_tags();
    if (!columns.id) columns.id = best_named(Role::id);
    if (options.finds_date && !columns.date) columns.date = best_named(Role::date);
    if (const auto task = find_named(sample_.names, "task");
        options.finds_task && !sample_.of_fields && task && free_.size() > 1)
      columns.task = take(*task);

    find_halves(columns);
    if (columns.text.empty() && !columns.label && labelled && are_two_nameless()) {
      const bool first = profiles_[free_[0]].variety() < profiles_[free_[1]].variety();
      const std::size_t text = free_[first ? 1 : 0];
      if (score(text, Role::text) > implausible) columns.text = {take(text)};
    }
    if (columns.text.empty()) columns.text = {take(best(Role::text))};
    if (!columns.label && labelled) columns.label = take(best(Role::label));
    if (!columns.id && sample_.names.empty() && !labelled && first_column_tells_rows_apart())
      columns.id = 0;
    columns.identity = identity_of_rows(columns.id);
    return columns;
  }

 private:
  std::size_t take(std::size_t column) {
    std::erase(free_, column);
    return column;
  }

  [[nodiscard]] std::size_t find(const std::string& wanted, const std::string& option) const {
    const auto number = sample_.of_fields ? std::nullopt : parse_number<std::size_t>(wanted);
    if (number && *number >= 1 && *number <= sample_.width) return *number - 1;
    if (const auto column = find_named(sample_.names, wanted)) return *column;
    refuse(fmt::format("there is no {} {}", noun(), quote(wanted)), option);
  }

  std::optional<std::size_t> given(const std::string& wanted, const std::string& option) {
    return wanted.empty() ? std::nullopt : std::optional(take(find(wanted, option)));
  }

  [[nodiscard]] double named(std::size_t column, Role role) const {
    return sample_.names.empty() ? 0 : name_score(sample_.names[column], role);
  }

  [[nodiscard]] double score(std::size_t column, Role role) const {
    const double name = named(column, role);
    const Profile& cells = profiles_[column];
    const bool is_rating = role == Role::label && holds_ratings(column);
    const bool is_age = role == Role::date && cells.mostly(cells.ages);
    if (sample_.of_fields && name < fitting_name && !is_rating && !is_age) return implausible;
    if (role == Role::text) {
      const auto is_other_review = [&](std::size_t other) {
        return holds_prose(other) && !profiles_[other].mostly(profiles_[other].replies);
      };
      if (name < fitting_name && cells.mostly(cells.replies) &&
          std::ranges::any_of(free_, is_other_review))
        return implausible;
      const bool has_no_rival = sample_.width == 1 || (free_.size() == 1 && !input_.labelled() &&
                                                       name >= 0 && cells.words > 0);
      return has_no_rival ? 0 : text_score(cells, name, sample_);
    }
    if (role == Role::label) {
      const bool is_last =
          free_.size() == 1 && name >= 0 && !cells.mostly(cells.dates) &&
          (cells.filled < 3 || !cells.mostly(cells.phrases) || cells.distinct < cells.filled);
      return std::max(label_score(cells, name, is_rating, sample_), is_last ? -20 : implausible);
    }
    if (role == Role::id) return name >= usual_name ? name : implausible;
    return date_score(cells, name,
                      sample_.rows.empty() || !parse_number<double>(sample_.rows[0].at(column)));
  }

  [[nodiscard]] bool holds_prose(std::size_t column) const {
    const Profile& cells = profiles_[column];
    return cells.mostly(cells.phrases) && !cells.repeats() && cells.prose >= 3 * cells.filled &&
           named(column, Role::text) >= 0;
  }

  /// Whether a column that scores far less may still be the one that is meant. "Positive" under
  /// some other name may answer a side question, and a "response" may be the business's.
  [[nodiscard]] bool casts_doubt(std::size_t other, std::size_t best, Role role) const {
    if (sample_.names.empty() || named(best, role) >= fitting_name) return false;
    const std::string& name = sample_.names[best];
    if (role == Role::text)
      return has_any(words_of(name), " response answer ") && holds_prose(other);
    const Profile& cells = profiles_[other];
    return (!holds_ratings(best) || is_question(name)) && cells.mostly(cells.stars) &&
           cells.distinct > 2;
  }

  [[nodiscard]] bool holds_ratings(std::size_t column) const {
    const Profile& cells = profiles_[column];
    return !sample_.names.empty() && names_ratings(sample_.names[column]) &&
           cells.scores > 0.9 * cells.filled;
  }

  [[nodiscard]] std::vector<std::pair<double, std::size_t>> ranking(Role role) const {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (const std::size_t column : free_) {
      if (const double found = score(column, role); found > implausible)
        ranked.emplace_back(-found, column);
    }
    std::ranges::sort(ranked);
    return ranked;
  }

  std::optional<std::size_t> best_named(Role role) {
    const auto ranked = ranking(role);
    return ranked.empty() ? std::nullopt : std::optional(take(ranked[0].second));
  }

  [[nodiscard]] std::size_t best(Role role) const {
    const bool text = role == Role::text;
    const std::string option = text ? worded("`data.text_column`") : worded("`data.label_column`");
    const auto ranked = ranking(role);
    if (ranked.empty() && text)
      refuse(fmt::format("no {} holds the reviews' text", noun()), option);
    if (ranked.empty() && free_.empty())
      input_.refuse(sample_.line,
                    "the file has no labels, which are needed here; add a column of them");
    if (ranked.empty())
      refuse("the file seems to have no labels, which are needed here",
             "add them, or give " + option, true);
    // Two usual names tie whatever their lengths, since a title and a body both have one.
    const auto are_close = [&](const auto& one, const auto& other) {
      const double name = named(one.second, role);
      const bool alike = text && name >= usual_name && name == named(other.second, role);
      return other.first - one.first < (alike ? 2 : 1);
    };
    const auto is_rival = [&](const auto& other) {
      return are_close(ranked[0], other) || casts_doubt(other.second, ranked[0].second, role);
    };
    if (const auto rival = std::find_if(ranked.begin() + 1, ranked.end(), is_rival);
        rival != ranked.end()) {
      refuse(fmt::format("both {} and {} could be the {}", spell(ranked[0].second),
                         spell(rival->second), text ? "text" : "label"),
             option);
    }
    return ranked[0].second;
  }

  /// Pros and cons are read as a pair, after a plain review if there is one.
  void find_halves(Columns& columns) {
    const bool is_told = !columns.text.empty();
    std::map<Half, std::vector<std::size_t>> halves;
    for (const std::size_t column : is_told ? columns.text : free_) {
      const Profile& cells = profiles_[column];
      const bool is_prose = cells.mostly(cells.words) &&
                            (cells.mostly(cells.phrases) || cells.distinct > 3 || !cells.repeats());
      if (!sample_.names.empty() && (is_told || is_prose))
        halves[half_named(sample_.names[column])].push_back(column);
    }
    if (halves[Half::pros].empty() || halves[Half::cons].empty()) return;
    const auto fullest = [&](Half half) {
      return take(
          std::ranges::max(halves[half], {}, [&](auto column) { return profiles_[column].prose; }));
    };
    const std::size_t pros = fullest(Half::pros);
    const std::size_t cons = fullest(Half::cons);
    columns.pros = pros;
    columns.cons = cons;
    if (is_told) return;
    const auto others = ranking(Role::text);
    if (!others.empty() &&
        (named(others[0].second, Role::text) >= fitting_name ||
         profiles_[others[0].second].prose > profiles_[pros].prose + profiles_[cons].prose))
      columns.text.push_back(take(others[0].second));
    columns.text.insert(columns.text.end(), {pros, cons});
  }

  /// The columns in which a row that was fetched twice is the same. None unless an id or an author
  /// tells the other rows apart, since many people write "Great".
  [[nodiscard]] std::vector<std::size_t> identity_of_rows(std::optional<std::size_t> id) const {
    std::vector<std::size_t> compared;
    std::vector<std::size_t> keys;
    for (std::size_t column = 0; column < sample_.names.size(); ++column) {
      const Profile& cells = profiles_[column];
      const bool is_free = std::ranges::count(free_, column) > 0;
      const bool is_key =
          column == id || (is_free && has_any(words_of(sample_.names[column]),
                                              " id author user username reviewer url link "));
      // Counts of likes, and the time of scraping, change between two fetches.
      const bool may_change = is_free && !is_key &&
                              (cells.mostly(cells.dates) ? named(column, Role::date) < contrary_name
                                                         : cells.mostly(cells.figures));
      if (!may_change) compared.push_back(column);
      if (is_key) keys.push_back(column);
    }
    std::set<std::uint64_t> rows;
    for (const Row& row : sample_.rows)
      rows.insert(hash_of(compared, [&](std::size_t column) { return row.at(column); }));
    const auto tells_rows_apart = [&](std::size_t column) {
      return profiles_[column].distinct >=
             (column == id ? 0.5 : 0.9) * static_cast<double>(rows.size());
    };
    return std::ranges::any_of(keys, tells_rows_apart) ? compared : std::vector<std::size_t>();
  }

  /// Of several, such as an overall rating and one for the food, the one with the plainest name.
  std::optional<std::size_t> column_of_stars() {
    // A place's mean rating repeats from row to row, and is seldom whole.
    const auto merit = [&](std::size_t column) {
      const Profile& cells = profiles_[column];
      return std::tuple(cells.distinct > 1, named(column, Role::label), cells.stars);
    };
    std::optional<std::size_t> found;
    // It may also be the column that the reviews are compared by.
    for (std::size_t column = 0; column < sample_.names.size(); ++column) {
      if (!holds_ratings(column)) continue;
      if (!found || merit(column) > merit(*found)) found = column;
    }
    return found ? std::optional(take(*found)) : std::nullopt;
  }

  /// Sets of tags vary too much to be known by their content.
  std::optional<std::size_t> column_of_tags() {
    for (const char* name : {"tags", "labels", "label", "tag", "topics", "themes", "categories",
                             "topic", "category"}) {
      if (const auto column = find_named(sample_.names, name)) return take(*column);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool are_two_nameless() const {
    return free_.size() == 2 && std::ranges::none_of(free_, [&](std::size_t column) {
             return named(column, Role::text) >= fitting_name ||
                    named(column, Role::label) >= fitting_name;
           });
  }

  [[nodiscard]] bool first_column_tells_rows_apart() const {
    return !free_.empty() && free_[0] == 0 && profiles_[0].phrases == 0 &&
           profiles_[0].distinct == static_cast<double>(sample_.rows.size());
  }

  [[nodiscard]] const char* noun() const { return sample_.of_fields ? "field" : "column"; }
  [[nodiscard]] std::string spell(std::size_t column) const {
    return sample_.names.empty() ? fmt::format("column {}", column + 1)
                                 : quote(sample_.names[column]);
  }

  [[noreturn]] void refuse(std::string_view cause, const std::string& option,
                           bool has_verb = false) const {
    Names choices;
    if (!sample_.names.empty()) choices.push_back(list_names(sample_.names));
    if (!sample_.of_fields) choices.push_back(fmt::format("the numbers 1 to {}", sample_.width));
    input_.refuse(sample_.line, fmt::format("{}; {}{} one of {}", cause, has_verb ? "" : "give ",
                                            option, fmt::join(choices, " or ")));
  }

  const Sample& sample_;
  const Input& input_;
  std::vector<Profile> profiles_;
  std::vector<std::size_t> free_;
};

}  // namespace

Columns choose_columns(const Sample& sample, const Input& input) {
  return Chooser(sample, input).choose();
}

std::size_t least_varied_column(std::span<const Row> rows, std::size_t width) {
  std::vector<std::size_t> columns(width);
  std::iota(columns.begin(), columns.end(), 0);
  return std::ranges::min(columns, {}, [&](std::size_t column) {
    const Profile profile(rows, column);
    return std::pair(profile.distinct <= 1 && width > 2, profile.variety());
  });
}

}  // namespace kan::formats
