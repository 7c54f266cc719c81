#include "insights/ledger.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan::insights {
namespace {

[[noreturn]] void fail_to_spill() {
  throw Error("cannot write a temporary file; free some space, or set TMPDIR");
}

std::FILE* nameless_file() {
  std::error_code unusable;
  std::string name = std::filesystem::temp_directory_path(unusable) / "kan_dist-XXXXXX";
  std::FILE* const file = fdopen(mkstemp(name.data()), "w+b");
  if (file == nullptr) fail_to_spill();
  unlink(name.c_str());
  return file;
}

/// Sorts them, and returns the new place of each.
std::vector<std::size_t> rank_groups(std::vector<Group>& groups) {
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](auto group) { return groups[group].reviews; });
  std::ranges::stable_sort(groups, std::greater(), &Group::reviews);
  std::vector<std::size_t> ranks(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

}  // namespace

struct Ledger::Entry {
  std::uint64_t term;
  DateReadings date;
  std::int32_t group;
  float lean;
  bool is_sure;
  bool ends_review;
};

Ledger::Ledger(std::string file, DateOrder order)
    : file_(std::move(file)), entries_(nameless_file(), std::fclose), calendar_(order) {}

void Ledger::add(const Record& review, std::span<const AspectOpinion> opinions) {
  ++findings_.reviews;
  const DateReadings date = calendar_.add(review.date, review.line);
  const std::int32_t group = group_of(review);
  const std::string text = review.text.value_or("");
  for (const AspectOpinion& opinion : opinions) {
    const Entry entry{terms_.add(opinion, text, review.line),
                      date,
                      group,
                      static_cast<float>(opinion.lean),
                      opinion.is_sure,
                      &opinion == &opinions.back()};
    if (std::fwrite(&entry, sizeof entry, 1, entries_.get()) != 1) fail_to_spill();
  }
}

std::int32_t Ledger::group_of(const Record& review) {
  constexpr std::size_t most_groups = 100'000;
  constexpr std::size_t longest_name = 200;
  std::string name = plain_spaces(review.group);
  std::string_view beyond = name;
  while (!beyond.empty() && name.size() - beyond.size() < longest_name) take_character(beyond);
  name.resize(name.size() - beyond.size());
  if (name.empty()) return -1;
  const auto [found, is_new] =
      group_numbers_.emplace(fold_characters(name), findings_.groups.size());
  if (is_new) findings_.groups.push_back({name});
  if (findings_.groups.size() > most_groups)
    throw InputError("{}:{}: `by` has over {} different values; name a column with fewer", file_,
                     review.line, most_groups);
  ++findings_.groups[found->second].reviews;
  return found->second;
}

void Ledger::count(std::span<const Entry> review, const Grouping& grouping,
                   const std::vector<std::size_t>& ranks) {
  std::map<std::size_t, double> leans;
  for (const Entry& entry : review) {
    const auto member = grouping.terms.find(entry.term);
    if (member != grouping.terms.end() && (entry.is_sure || member->second.takes_doubtful))
      leans[member->second.aspect] += entry.lean;
  }
  findings_.reviews_with_aspects += leans.empty() ? 0 : 1;
  const std::optional<Day> day = calendar_.day_of(review[0].date);
  const std::size_t group = review[0].group < 0 ? ranks.size() : ranks[review[0].group];
  const std::vector<Day>& periods = findings_.periods;
  for (const auto& [index, lean] : leans) {
    Aspect& aspect = findings_.aspects[index];
    aspect.count.add(lean);
    if (group < findings_.groups.size()) aspect.groups[group].count.add(lean);
    if (!day || periods.empty()) continue;
    aspect.periods[std::ranges::upper_bound(periods, *day) - periods.begin() - 1].add(lean);
    (day < findings_.middle ? aspect.earlier : aspect.later.count).add(lean);
  }
}

Findings Ledger::finish() && {
  constexpr std::size_t most_compared = 200;
  calendar_.settle(file_, findings_);
  const std::vector<std::size_t> ranks = rank_groups(findings_.groups);
  if (ranks.size() > most_compared) {
    findings_.warnings.push_back(
        worded("`by` has {} values, of which the {} with most reviews are compared", ranks.size(),
               most_compared));
    findings_.groups.resize(most_compared);
  }
  Grouping grouping = terms_.group(findings_.reviews);
  if (grouping.mentions_left_out > 0) {
    findings_.warnings.push_back(
        fmt::format("only the {} commonest terms are counted, which leaves out {} of rarer ones",
                    Terms::most_grouped, count_of(grouping.mentions_left_out, "mention")));
  }
  findings_.aspects = std::move(grouping.aspects);
  if (std::fseek(entries_.get(), 0, SEEK_SET) != 0) fail_to_spill();
  std::vector<Entry> review;
  for (Entry entry{}; std::fread(&entry, sizeof entry, 1, entries_.get()) == 1;) {
    review.push_back(entry);
    if (entry.ends_review) count(std::exchange(review, {}), grouping, ranks);
  }
  if (std::ferror(entries_.get()) != 0) fail_to_spill();
  std::ranges::stable_sort(findings_.aspects, std::greater(),
                           [](auto& aspect) { return aspect.count.mentions; });
  findings_.test_changes();
  return std::move(findings_);
}

}  // namespace kan::insights
