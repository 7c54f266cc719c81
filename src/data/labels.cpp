#include "data/labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kan {

bool are_negative_and_positive(const Names& classes) {
  static const std::set<std::pair<LabelMeaning, LabelMeaning>> pairs{
      {meaning_of("negative"), meaning_of("positive")},
      {meaning_of("neg"), meaning_of("pos")},
      {meaning_of("-1"), meaning_of("1")}};
  return classes.size() == 2 && pairs.contains({meaning_of(classes[0]), meaning_of(classes[1])});
}

Labels::Labels(const ReviewFile& file) {
  std::map<LabelMeaning, std::string> spellings;
  for (const Review& review : file.reviews) {
    spellings.try_emplace(meaning_of(review.label), review.label);
    if (spellings.size() > most_classes) {
      throw InputError("{}:{}: there are over {} different labels; check `data.label_column`",
                       show(file.path), review.line, most_classes);
    }
  }
  if (!file.mapped && !spellings.empty() && spellings.rbegin()->first.first >= 4 &&
      std::ranges::all_of(spellings, [](const auto& one) { return is_star(one.first); })) {
    classes_ = {"negative", "positive"};
    read_stars();
    return;
  }
  for (auto& [meaning, spelling] : spellings) {
    class_of_[meaning] = static_cast<int>(classes_.size());
    classes_.push_back(std::move(spelling));
  }
}

Labels::Labels(const Names& classes, bool learned_from_stars, const ReviewFile& file)
    : classes_(classes) {
  for (int index = 0; index < std::ssize(classes); ++index) {
    class_of_[meaning_of(classes[index])] = index;
  }
  if (!are_negative_and_positive(classes)) return;
  // A file of just 1 and 2 may as well hold two classes, and must say so.
  const Labels own(file);
  const bool one_and_two = own.class_of_.size() == 2 && own.class_of_.contains({1, ""}) &&
                           own.class_of_.contains({2, ""});
  if (own.class_of_.contains({-1, ""})) {
    class_of_.insert({{{-1, ""}, 0}, {{1, ""}, 1}});
  } else if (own.stars() || (learned_from_stars && !one_and_two)) {
    read_stars();
  }
  class_of_.insert({{meaning_of("negative"), 0},
                    {meaning_of("positive"), 1},
                    {meaning_of("neg"), 0},
                    {meaning_of("pos"), 1}});
}

Labels Labels::extended(const Names& classes, bool learned_from_stars, const ReviewFile& file) {
  Labels known(classes, learned_from_stars, file);
  std::map<LabelMeaning, std::vector<const Review*>> strangers;
  std::set<LabelMeaning> met;
  for (const Review& review : file.reviews) {
    const LabelMeaning meaning = meaning_of(review.label);
    if (known.class_of_.contains(meaning)) {
      met.insert(meaning);
    } else {
      strangers[meaning].push_back(&review);
    }
  }
  if (strangers.empty()) return known;

  const bool in_numbers = std::ranges::any_of(
      file.reviews, [](auto& review) { return std::isfinite(meaning_of(review.label).first); });
  std::map<LabelMeaning, std::string> spellings;
  for (const std::string& name : classes) spellings[meaning_of(name)] = name;
  // As -1 and 1 do for 0 and 1, a new label may stand for an old one that is absent.
  const bool may_replace_one =
      !met.empty() && met.size() < classes.size() && (in_numbers || classes.size() == 2);
  for (const auto& [meaning, reviews] : strangers) {
    const bool is_slip = reviews.size() == 1;
    const bool is_other_scheme = may_replace_one || (met.empty() && strangers.size() > 1) ||
                                 (in_numbers && (known.stars_ || learned_from_stars));
    if (is_slip || is_other_scheme) {
      throw InputError(
          "{}:{}: the label {} is none of the task's classes, which are {}; correct it or give "
          "`data.label_map`. A new class needs two reviews, in a file of its own or with all the "
          "old ones",
          show(file.path), reviews[0]->line, quote(reviews[0]->label),
          quote(fmt::format("{}", fmt::join(classes, ", "))));
    }
    spellings[meaning] = reviews[0]->label;
  }
  Names all;
  for (const auto& entry : spellings) all.push_back(entry.second);
  if (all.size() > most_classes)
    throw InputError("{}: the task would have over {} classes; check `data.label_column`",
                     show(file.path), most_classes);
  return {all, /*learned_from_stars=*/false, file};
}

void Labels::read_stars() {
  stars_ = true;
  class_of_ = {{{1, ""}, 0},
               {{2, ""}, 0},
               {{3, ""}, {}},
               {{4, ""}, 1},
               {{5, ""}, 1},
               {meaning_of("negative"), 0},
               {meaning_of("positive"), 1}};
}

void Labels::require_trainable(const ReviewFile& file) const {
  std::map<int, std::vector<const Review*>> uses;
  for (const Review& review : file.reviews) {
    if (const auto index = classify(file.path, review)) uses[*index].push_back(&review);
  }
  if (uses.size() < 2) {
    throw InputError("{}: every review has the same label; training needs two classes or more",
                     show(file.path));
  }
  for (const auto& [index, reviews] : uses) {
    if (reviews.size() > 1 || uses.size() == 2) continue;
    const bool first = reviews[0] == file.reviews.data() && file.reading.header_line == 0;
    throw InputError("{}:{}: no other review has the label {}; correct it, remove the line, or {}",
                     show(file.path), reviews[0]->line, quote(reviews[0]->label),
                     first ? worded("give `data.header` yes") : worded("give `data.label_map`"));
  }
}

LabelledTexts Labels::take_from(ReviewFile& file) const {
  LabelledTexts taken;
  for (Review& review : file.reviews) {
    if (const auto label = classify(file.path, review)) {
      taken.texts.push_back(std::move(review.text));
      taken.labels.push_back(*label);
      if (file.of_aspects) taken.aspects.push_back(std::move(review.aspect));
    } else {
      file.reading.skipped["three stars"].add(review.line);
    }
  }
  if (taken.texts.empty()) {
    throw InputError("{} holds only three-star reviews, which have no class; add others",
                     show(file.path));
  }
  return taken;
}

std::optional<int> Labels::classify(const Path& file, const Review& review) const {
  const auto found = class_of_.find(meaning_of(review.label));
  if (found == class_of_.end()) {
    throw InputError(
        "{}:{}: the label {} is none of the task's classes, which are {}; correct it, or give "
        "`data.label_map`",
        show(file), review.line, quote(review.label),
        quote(fmt::format("{}", fmt::join(classes_, ", "))));
  }
  return found->second;
}

}  // namespace kan
