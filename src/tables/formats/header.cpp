#include "tables/formats/header.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "tables/formats/chooser.hpp"
#include "tables/formats/halves.hpp"
#include "tables/formats/profile.hpp"
#include "text/no_answer.hpp"

namespace kan::formats {
namespace {

/// "Customer Review" may as well be one, so all the cells must be short and none a number.
bool has_fitting_names(const Row& row) {
  const auto any_fits = [&](Role role) {
    return std::ranges::any_of(row.cells, [&](auto& cell) { return is_fitting_name(cell, role); });
  };
  return row.cells.size() > 1 && (any_fits(Role::text) || any_fits(Role::label)) &&
         std::ranges::all_of(row.cells, [](const std::string& cell) {
           const LabelMeaning meaning = meaning_of(cell);
           return std::ranges::count(cell, ' ') < 3 && std::isinf(meaning.first) &&
                  !is_sentiment_word(meaning);
         });
}

/// Whether a cell ends a sentence, as no column's name does.
bool has_sentence(const Row& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    const std::size_t stop = cell.find_last_of(".!");
    return stop != std::string::npos && (stop + 1 == cell.size() || cell[stop + 1] == ' ') &&
           cell.find(' ') < stop && !cell.substr(0, stop).ends_with("No");
  });
}

/// The header that pandas gives to columns without names: 0, 1, 2.
bool counts_columns(const Row& row) {
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  for (std::size_t column = first; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - first)) return false;
  }
  return row.cells.size() > 1;
}

/// Whether the first row is all short words, and has a label that no other row shares.
bool stands_apart(std::span<const Row> rows, std::size_t width) {
  std::vector<Row> below;
  std::ranges::copy_if(rows.subspan(1), std::back_inserter(below),
                       [&](const Row& row) { return row.fits(width); });
  const auto could_be_name = [](const std::string& cell) {
    return std::ranges::count(cell, ' ') < 4 && std::isinf(meaning_of(cell).first);
  };
  if (below.empty() || !rows[0].fits(width) || !std::ranges::all_of(rows[0].cells, could_be_name)) {
    return false;
  }
  const std::size_t column = least_varied_column(below, width);
  std::set<LabelMeaning> labels;
  for (const Row& row : below) labels.insert(meaning_of(row.cells[column]));
  const bool numbers = labels.rbegin()->second.empty();
  // One other label may only mean that the file is sorted.
  return !rows[0].cells[column].empty() && !labels.contains(meaning_of(rows[0].cells[column])) &&
         (numbers || (labels.size() > 1 && below.size() >= 2 * labels.size()));
}

/// One name may be a word of a review. A header also stands above regular rows, holds none of their
/// values, and has no tab left in it.
bool could_head(std::span<const Row> rows, std::size_t width) {
  const Row& first = rows[0];
  const auto fitting = std::ranges::count_if(rows, [&](const Row& row) { return row.fits(width); });
  if (3 * fitting < 2 * std::ssize(rows)) return false;
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    const std::string& cell = first.cells[column];
    const auto repeats = [&](const Row& row) {
      return row.cells != first.cells && column < row.cells.size() && row.cells[column] == cell;
    };
    if (cell.find('\t') != std::string::npos ||
        (!cell.empty() && std::ranges::any_of(rows, repeats))) {
      return false;
    }
  }
  return true;
}

/// What SurveyMonkey and Qualtrics put under the header.
bool is_survey_mark(std::string_view cell) {
  return cell == "Response" || cell == "Open-Ended Response" || cell.find("ImportId") < 4;
}

/// How many columns of numbers or dates have a word in the first row. None if that has a figure.
std::size_t words_over_figures(std::span<const Row> rows) {
  constexpr std::size_t enough_rows = 50;
  const Row& first = rows[0];
  if (std::ranges::any_of(first.cells, is_figure)) return 0;
  std::size_t count = 0;
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    const Profile below(rows.subspan(1, std::min(rows.size() - 1, enough_rows)), column);
    if (below.figures >= std::max(2.0, 0.9 * below.filled) && !is_no_answer(first.cells[column]))
      ++count;
  }
  return count;
}

/// A form's questions head it, however long they are. One word above figures may only be a review's
/// "unrated", so it takes a second sign.
bool are_questions(std::span<const Row> rows) {
  const Names& cells = rows[0].cells;
  const auto is_sign = [](const std::string& cell) {
    return is_fitting_name(cell, Role::date) || is_usual_name(cell, Role::id);
  };
  const auto signs =
      std::ranges::count_if(cells, is_question) / 2 + std::ranges::count_if(cells, is_sign);
  const std::size_t words = words_over_figures(rows);
  return rows.size() > 1 && std::ranges::none_of(cells, is_figure) &&
         (std::ranges::any_of(cells, asks_the_customer) || words > 1 || (words > 0 && signs > 0));
}

bool names_halves(const Row& row) {
  const auto has = [&](Half half) {
    return std::ranges::any_of(row.cells, [&](auto& cell) {
      return std::ranges::count(cell, ' ') < 2 && half_named(cell) == half;
    });
  };
  return has(Half::pros) && has(Half::cons);
}

int count_known_names(const Row& row, const ReadOptions& options) {
  return int{names(row, Role::text, options.text_columns)} +
         int{names(row, Role::label, {options.label_column})} +
         int{names(row, Role::id, {options.id_column})};
}

/// Whether the first row names groups of columns, and the second names each.
bool names_groups(std::span<const Row> rows, const ReadOptions& options) {
  if (rows.size() < 3) return false;
  const auto distinct = [](const Row& row) {
    std::set<std::string_view> cells(row.cells.begin(), row.cells.end());
    return cells.size() - cells.count("");
  };
  const Row& next = rows[1];
  return distinct(rows[0]) < distinct(next) && distinct(next) + 1 >= next.filled_width() &&
         std::ranges::none_of(rows[0].cells, is_figure) &&
         count_subheaders(rows[0], rows.subspan(1)) < 2 &&
         std::ranges::none_of(next.cells, is_survey_mark) &&
         (count_known_names(next, options) > 1 || are_questions(rows.subspan(1)) ||
          has_fitting_names(next));
}

}  // namespace

std::size_t commonest_width(std::span<const Row> rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.filled_width()];
  counts[1] = 0;
  std::size_t width = 1;
  for (const Row& row : rows) {
    if (counts[row.filled_width()] > counts[width]) width = row.filled_width();
  }
  return width;
}

std::size_t usual_width(std::span<const Row> rows) {
  std::size_t width = commonest_width(rows);
  for (const Row& row : rows) {
    const auto allows = [&](const Row& other) { return other.fits(row.filled_width()); };
    if (row.filled_width() > width && std::ranges::all_of(rows, allows)) width = row.filled_width();
  }
  return width;
}

bool names(const Row& row, Role role, const Names& wanted) {
  return std::ranges::any_of(row.cells, [&](const std::string& name) {
    const auto is_wanted = [&](auto& one) {
      return !one.empty() && !parse_number<int>(one) && same_name(name, one);
    };
    return is_usual_name(name, role) || std::ranges::any_of(wanted, is_wanted);
  });
}

Header find_header(std::span<const Row> rows, const Input& input) {
  constexpr std::size_t most_title_lines = 20;
  const ReadOptions& options = input.options;
  if (rows.empty() || !options.header.value_or(true)) return {};
  const std::size_t width = usual_width(rows);
  for (std::size_t i = 0; i < std::min(rows.size(), most_title_lines + 1); ++i) {
    const Row& row = rows[i];
    const int known = count_known_names(row, options);
    const auto from_here = rows.subspan(i);
    // Titles are passed over, so it takes more to believe in them.
    const bool credible =
        i == 0 || (from_here.size() > 1 && could_head(from_here, row.filled_width()));
    if (known < 2 && names_groups(from_here, options)) continue;
    if ((known > 1 && credible) || (from_here.size() > 1 && row.filled_width() > 1 &&
                                    count_subheaders(row, from_here.subspan(1)) > 0 &&
                                    std::ranges::any_of(from_here[1].cells, is_survey_mark)))
      return {i, known};
    // A title has fewer cells than the table, even if a spreadsheet has padded it.
    if (row.filled_width() < width) continue;
    if (options.header || counts_columns(row) || count_subheaders(row, from_here.subspan(1)) > 0)
      return {i, known};
    if (!credible || !could_head(from_here, width)) break;
    const bool is_named = names(row, Role::label, {options.label_column}) ||
                          (known > 0 && !input.labelled()) || names_halves(row);
    if ((is_named && (input.labelled() || !has_sentence(row))) ||
        (from_here.size() > 1 && has_fitting_names(row)) || stands_apart(from_here, width) ||
        are_questions(from_here))
      return {i, known};
    break;
  }
  return {};
}

std::size_t count_subheaders(const Row& header, std::span<const Row> rows) {
  for (std::size_t count = std::min<std::size_t>(2, rows.size()); count > 0; --count) {
    const Row& row = rows[count - 1];
    if (header.cells.size() < 2 || std::ranges::any_of(row.cells, is_figure) ||
        row.cells == header.cells)
      continue;
    // As "Start Date" does under StartDate.
    bool restates = false;
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      restates = restates ||
                 (!row.cells[column].empty() && same_name(row.cells[column], header.at(column)));
    const bool asks = restates || (!names(header, Role::text, {}) &&
                                   std::ranges::any_of(row.cells, asks_the_customer));
    const bool heads_figures = count == 1 && words_over_figures(rows) > 0;
    // "Response" may also be a kind of ticket.
    const bool may_be_second = count == 1 &&
                               (heads_figures || std::ranges::count(row.cells, "") > 0) &&
                               could_head(rows, row.filled_width());
    const auto is_mark = [&](std::string_view cell) {
      return is_survey_mark(cell) &&
             (cell.starts_with('{') || (cell == "Response" ? may_be_second : count == 1));
    };
    if (std::ranges::any_of(row.cells, is_mark) || (asks && heads_figures)) return count;
  }
  return 0;
}

Names names_in(const Row& header, std::span<const Row> subheaders) {
  Names found = header.cells;
  for (std::size_t column = 0; column < found.size() && !subheaders.empty(); ++column) {
    std::string& name = found[column];
    const std::string_view below = subheaders[0].at(column);
    const bool is_code =
        name.find(' ') == std::string::npos && name.find_first_of("0123456789") < 4;
    if (name.empty() || (is_code && !is_survey_mark(below)))
      name += (name.empty() ? "" : ": ") + std::string(below);
  }
  return found;
}

}  // namespace kan::formats
