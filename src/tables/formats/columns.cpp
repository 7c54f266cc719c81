#include "tables/formats/columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "tables/formats/halves.hpp"
#include "text/normalise.hpp"

namespace kan::formats {
namespace {

/// Undoes the backslashes with which some data sets keep a review on one line and in one cell.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_break = text[at] == '\\' && is_written_break(text, at);
    if (is_break || text.substr(at).starts_with("\\\"")) ++at;
    if (!is_break || text[at] == 'n') plain += is_break ? '\n' : text[at];
  }
  return plain;
}

}  // namespace

std::uint64_t hash_of(std::span<const std::size_t> columns,
                      const std::function<std::string_view(std::size_t)>& cell) {
  Hasher hasher;
  for (const std::size_t column : columns) hasher.add(cell(column));
  return hasher.value();
}

Record Columns::read(const std::function<std::string(std::size_t)>& cell) const {
  Record record;
  std::string& joined = record.text.emplace();
  for (const std::size_t column : text) {
    const std::string part = has_escapes ? unescaped(cell(column)) : cell(column);
    const Filling filling = column == pros || column == cons
                                ? filling_of(part, column == pros ? Half::pros : Half::cons)
                                : Filling::aside;
    if (filling == Filling::nothing || (pros && part.empty())) continue;
    // No passage runs across a blank line.
    if (!joined.empty()) joined += pros ? "\n\n" : "\n";
    const Stretch place{joined.size(), joined.size() + part.size()};
    joined += part;
    if (filling == Filling::point) (column == pros ? record.pros : record.cons) = place;
  }
  if (id) record.id = cell(*id);
  for (const auto& [column, field] : {std::pair{label, &Record::label},
                                      {aspect, &Record::aspect},
                                      {task, &Record::task},
                                      {date, &Record::date},
                                      {group, &Record::group}}) {
    if (column) record.*field = cell(*column);
  }
  return record;
}

void Columns::describe(const Names& names, Reading& reading) const {
  const auto spell = [&](std::size_t column) {
    return names.empty() || names[column].empty() ? std::to_string(column + 1) : names[column];
  };
  Names spelled;
  std::ranges::transform(text, std::back_inserter(spelled), spell);
  reading.text_column = fmt::format("{}", fmt::join(spelled, ","));
  if (label) reading.label_column = spell(*label);
  if (id) reading.id_column = spell(*id);
  if (date) reading.date_column = spell(*date);
}

}  // namespace kan::formats
