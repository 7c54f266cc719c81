#include "model/classes.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <limits>
#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/label_meaning.hpp"
#include "tables/tags.hpp"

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
  if (wanted.empty()) return chosen;
  if (task.of_tags)
    throw InputError(
        "{} gives any number of tags, so it has none to choose among; leave out `classes`",
        quote(task.name));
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

TaskRecord as_shown(TaskRecord task) {
  if (!task.of_tags) return task;
  Names tags;
  for (const TagClasses& tag : tags_among(task.classes)) tags.push_back(task.classes[tag.alone]);
  task.classes = std::move(tags);
  return task;
}

Names tags_given(const TaskRecord& task, std::span<const double> probabilities) {
  Names tags;
  for (std::size_t tag = 0; tag < probabilities.size(); ++tag) {
    if (probabilities[tag] > 0.5) tags.push_back(task.classes[tag]);
  }
  return tags;
}

std::pair<std::string, double> verdict_of(const TaskRecord& task, const Answer& answer) {
  if (!task.of_tags) return {task.classes[answer.label], answer.probabilities[answer.label]};
  double all_right = 1;
  for (const double chance : answer.probabilities) all_right *= std::max(chance, 1 - chance);
  return {class_of_tags(tags_given(task, answer.probabilities)), all_right};
}

}  // namespace kan
