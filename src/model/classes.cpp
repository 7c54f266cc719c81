#include "model/classes.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <limits>
#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/label_meaning.hpp"

namespace kan {

std::vector<int> chosen_classes(const TaskRecord& task, const Names& wanted) {
  const auto has = [](const Names& names, const std::string& name) {
    return std::ranges::any_of(
        names, [&](auto& one) { return meaning_of(trim(one)) == meaning_of(trim(name)); });
  };
  std::vector<int> chosen;
  for (int label = 0; label < std::ssize(task.classes); ++label) {
    if (wanted.empty() || has(wanted, task.classes[label])) chosen.push_back(label);
  }
  if (chosen.size() < 2 ||
      !std::ranges::all_of(wanted, [&](auto& name) { return has(task.classes, name); })) {
    throw InputError("`classes` must name two or more of the classes of {}, which are {}",
                     quote(task.name), quote(fmt::format("{}", fmt::join(task.classes, ", "))));
  }
  return chosen;
}

int restrict_to(std::span<const int> chosen, std::vector<double>& probabilities) {
  std::vector<double> kept(probabilities.size());
  double total = 0;
  for (const int label : chosen)
    total += kept[label] = std::max(probabilities[label], std::numeric_limits<double>::min());
  for (double& probability : kept) probability /= total;
  probabilities = std::move(kept);
  return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

}  // namespace kan
