#include "insights/sheets.hpp"
#include <fmt/ranges.h>
#include <cmath>
#include "insights/figures.hpp"

namespace kan::insights {

namespace {

/// The subjects that a review complains of, praises, and only mentions.
std::array<std::string, 3> by_side(const std::map<std::size_t, double>& leans,
                                   const std::vector<Subject>& subjects) {
  std::array<std::string, 3> cells;
  for (const auto& [place, lean] : leans) {
    const std::size_t side = lean < 0 ? 0 : 1;
    std::string& cell = cells.at(lean == 0 ? 2 : side);
    cell += (cell.empty() ? "" : "; ") + subjects[place].name;
  }
  return cells;
}

}  // namespace

Sheets::Sheets(const Path& target, const std::string& by)
    : workbook_(target),
      summary_(workbook_.add_sheet(
          "Themes", {"theme", "complaints", "praise", "mentions",
                     "share of all reviews that complain", "stars lost", "aspects"})),
      reviews_(workbook_.add_sheet(
          "Reviews",
          {"id", "line", "date", by.empty() ? "group" : by, "stars", "sentiment", "probability",
           "text", "themes complained of", "themes praised", "themes mentioned",
           "aspects complained of", "aspects praised", "aspects mentioned"})),
      figures_(workbook_.add_sheet("Figures", Json(as_rows({}).front()).get<Names>())) {}

void Sheets::add(const ReadReview& review, const Entry& entry, const Findings& findings) {
  const Record& record = review.record;
  std::vector<Json> row{typed_cell(record.id.value_or("")),
                        record.line,
                        review.day ? iso_date(*review.day) : "",
                        record.group,
                        review.stars > 0 ? Json(review.stars) : Json(),
                        label_of(review.reading.side),
                        std::round(double{review.reading.probability} * 1e3) / 1e3,
                        review.text};
  std::ranges::move(by_side(entry.themes, findings.themes), std::back_inserter(row));
  std::ranges::move(by_side(entry.aspects, findings.aspects), std::back_inserter(row));
  workbook_.add_row(reviews_, row);
}

void Sheets::finish(const Findings& findings, PendingFile& file) {
  const auto add_summary = [&](const std::string& name, const Subject& subject) {
    Names aspects;
    for (const std::size_t aspect : aspects_within(subject, findings))
      aspects.push_back(findings.aspects[aspect].name);
    const Count& count = subject.count;
    workbook_.add_row(
        summary_,
        std::vector<Json>{
            name, count.negative, count.positive, count.mentions,
            std::round(count.complaint_share() * 1e3) / 1e3,
            subject.stars_lost > 0 ? Json(std::round(subject.stars_lost * 1e3) / 1e3) : Json(),
            fmt::to_string(fmt::join(aspects, "; "))});
  };
  add_summary("All reviews", findings.overall);
  for (const Subject& theme : findings.themes) add_summary(theme.name, theme);
  const std::vector<std::vector<Json>> rows = as_rows(findings);
  for (const std::vector<Json>& row : std::span(rows).subspan(1)) workbook_.add_row(figures_, row);
  workbook_.write_to(file);
}

}  // namespace kan::insights
