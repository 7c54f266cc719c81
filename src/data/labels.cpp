#include "kan/data/labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kan/core/error.hpp"
#include "kan/core/text.hpp"

namespace kan {

Labels::Meaning Labels::meaning_of(const std::string& label) {
  const auto number = parse_number<double>(label);
  if (number && std::isfinite(*number)) return {*number, ""};
  return {std::numeric_limits<double>::infinity(), ascii_lower(label)};
}

Labels::Labels(const ReviewFile& training) {
  struct Use {
    const Review* first = nullptr;
    std::size_t count = 0;
  };
  std::map<Meaning, Use> uses;
  for (const Review& review : training.reviews) {
    ++uses.try_emplace(meaning_of(review.label), Use{&review}).first->second.count;
    if (uses.size() > most_classes) {
      throw InputError("{}:{}: there are over {} different labels; check the label column",
                       show(training.path), review.line, most_classes);
    }
  }
  if (uses.size() < 2) {
    throw InputError("{}: every review has the same label; training needs two classes or more",
                     show(training.path));
  }

  const bool stars = uses.rbegin()->first.first >= 4 && std::ranges::all_of(uses, [](auto& use) {
                       const double value = use.first.first;
                       return value >= 1 && value <= 5 && value == std::floor(value);
                     });
  if (stars) {
    classes_ = {"negative", "positive"};
    class_of_ = {{{1, ""}, 0}, {{2, ""}, 0}, {{3, ""}, {}}, {{4, ""}, 1}, {{5, ""}, 1}};
    return;
  }
  for (const auto& [meaning, use] : uses) {
    if (use.count == 1 && uses.size() > 2) {
      throw InputError("{}:{}: no other review has the label {}; correct it or remove the line",
                       show(training.path), use.first->line, quote(use.first->label));
    }
    class_of_[meaning] = static_cast<int>(classes_.size());
    classes_.push_back(use.first->label);
  }
}

std::optional<int> Labels::classify(const Path& file, const Review& review) const {
  const auto found = class_of_.find(meaning_of(review.label));
  if (found == class_of_.end()) {
    throw InputError(
        "{}:{}: the label {} is not in the training file, whose classes are {}; correct it or "
        "remove the line",
        show(file), review.line, quote(review.label),
        quote(fmt::format("{}", fmt::join(classes_, ", "))));
  }
  return found->second;
}

}  // namespace kan
