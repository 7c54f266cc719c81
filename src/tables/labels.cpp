#include "tables/labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/near_labels.hpp"
#include "tables/odd_labels.hpp"
#include "tables/tags.hpp"

namespace kan {
namespace {

using Uses = std::map<int, std::vector<const Review*>>;

bool is_asked_for(std::string_view label, const ReviewFile& file) {
  return std::ranges::count(file.new_classes, meaning_of(label), meaning_of) > 0;
}

/// One label of another kind among ratings would keep them all from being merged.
void require_only_ratings(const Uses& uses, const ReviewFile& file) {
  if (file.stars != Stars::merge || !is_rated(file)) return;
  for (const auto& [index, reviews] : uses) {
    const Review& first = *reviews[0];
    if (is_rating(meaning_of(first.label))) continue;
    throw InputError(
        "{}:{}: {} is no rating from 1 to 5, as the other labels are; correct it, leave such "
        "reviews out with `data.skip_bad`, or give `data.stars` keep or `data.label_map`",
        show(file.path), first.line, quote(first.label));
  }
}

void require_distinct_spellings(const Uses& uses, const ReviewFile& file) {
  for (const auto& [index, reviews] : uses) {
    const Review& first = *reviews[0];
    if (is_asked_for(first.label, file)) continue;
    for (const auto& [other_index, others] : uses) {
      const std::string& other = others[0]->label;
      if (other_index == index || is_asked_for(other, file) ||
          (others.size() < reviews.size() && !is_sentiment_word(meaning_of(other))) ||
          !is_near_spelling({first.label, reviews.size()}, {other, others.size()}))
        continue;
      throw InputError(
          "{}:{}: the label {} looks like {}; correct it, or name it in `data.new_classes` if it "
          "is a class of its own",
          show(file.path), first.line, quote(first.label), quote(other));
    }
  }
}

/// Beside yes and no, or positive and negative, a few rows of anything else are a slip.
void require_no_stray_answer(const Uses& uses, const ReviewFile& file) {
  const auto is_answer = [](const auto& use) {
    static const std::set<LabelMeaning> others{
        meaning_of("yes"), meaning_of("no"), meaning_of("true"), meaning_of("false"),
        meaning_of("1"),   meaning_of("0"),  meaning_of("-1")};
    const LabelMeaning meaning = meaning_of(use.second[0]->label);
    return is_sentiment_word(meaning) || others.contains(meaning);
  };
  const auto is_stray = [&](const auto& use) {
    constexpr std::size_t most_slips = 3;
    return use.second.size() <= most_slips && use.second.size() * 10 <= file.reviews.size();
  };
  const auto common = std::ranges::count_if(uses, std::not_fn(is_stray));
  if (common < 2 ||
      !std::ranges::all_of(uses, [&](auto& use) { return is_stray(use) || is_answer(use); }))
    return;
  const auto is_number = [](const auto& use) {
    return meaning_of(use.second[0]->label).second.empty();
  };
  const bool of_numbers = is_number(*std::ranges::find_if_not(uses, is_stray));
  for (const auto& use : uses) {
    const Review& first = *use.second[0];
    if (!is_stray(use) || (is_answer(use) && is_number(use) == of_numbers) ||
        is_asked_for(first.label, file))
      continue;
    throw InputError(
        "{}:{}: the label {} is rare, and unlike the others; correct it, or name it in "
        "`data.new_classes` if it is a class of its own",
        show(file.path), first.line, quote(first.label));
  }
}

}  // namespace

bool are_negative_and_positive(const Names& classes) {
  static const std::set<std::pair<LabelMeaning, LabelMeaning>> pairs{
      {meaning_of("negative"), meaning_of("positive")},
      {meaning_of("neg"), meaning_of("pos")},
      {meaning_of("-1"), meaning_of("1")}};
  return classes.size() == 2 && pairs.contains({meaning_of(classes[0]), meaning_of(classes[1])});
}

int positive_class_of(const Names& classes) {
  if (are_negative_and_positive(classes)) return 1;
  const std::set neutral{meaning_of("neutral"), meaning_of("neu"), meaning_of("0")};
  const bool are_three = classes.size() == 3 && neutral.contains(meaning_of(classes[1])) &&
                         are_negative_and_positive({classes[0], classes[2]});
  return are_three ? 2 : -1;
}

Labels::Labels(const ReviewFile& file) : Labels(file, file.stars) {}

Labels::Labels(const ReviewFile& file, Stars stars) {
  std::map<LabelMeaning, std::string> spellings;
  for (const Review& review : file.reviews) {
    spellings.try_emplace(meaning_of(review.label), review.label);
    if (spellings.size() > most_classes) {
      throw InputError("{}:{}: there are over {} different labels; check `data.label_column`",
                       show(file.path), review.line, most_classes);
    }
  }
  if (stars != Stars::keep && !spellings.empty() && spellings.rbegin()->first.first >= 4 &&
      std::ranges::all_of(spellings, [](const auto& one) { return is_star(one.first); })) {
    if (stars == Stars::automatic) {
      throw InputError(
          "{}:{}: the labels run up to {}, and nothing says whether they are ratings. Give "
          "`data.stars` merge to make them negative and positive, or `data.stars` keep to make "
          "each a class",
          show(file.path), file.reviews[0].line, spellings.rbegin()->first.first);
    }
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
  const int positive = positive_class_of(classes);
  if (positive < 0) return;
  const bool are_stars_again = learned_from_stars && file.stars == Stars::automatic;
  const Labels own(file, are_stars_again ? Stars::merge : file.stars);
  // A file of just 1 and 2 may as well hold two classes, and must say so.
  const bool one_and_two = file.stars != Stars::merge && own.class_of_.size() == 2 &&
                           own.class_of_.contains({1, ""}) && own.class_of_.contains({2, ""});
  if (own.class_of_.contains({-1, ""})) {
    class_of_.insert({{{-1, ""}, 0}, {{1, ""}, positive}});
    if (positive == 2) class_of_.insert({{0, ""}, 1});
  } else if (own.stars() || (learned_from_stars && file.stars != Stars::keep && !one_and_two)) {
    read_stars();
  }
  class_of_.insert({{meaning_of("negative"), 0},
                    {meaning_of("positive"), positive},
                    {meaning_of("neg"), 0},
                    {meaning_of("pos"), positive}});
  if (positive == 2) class_of_.insert({{meaning_of("neutral"), 1}, {meaning_of("neu"), 1}});
}

Labels Labels::extended(const Names& classes, bool learned_from_stars, const ReviewFile& file) {
  Labels known(classes, learned_from_stars, file);
  std::map<LabelMeaning, std::string> spellings;
  for (const std::string& name : classes) spellings[meaning_of(name)] = name;
  for (const Review& review : file.reviews) {
    const LabelMeaning meaning = meaning_of(review.label);
    if (known.class_of_.contains(meaning)) continue;
    if (!is_asked_for(review.label, file)) {
      throw InputError(
          "{}:{}: the label {} is none of the task's classes, which are {}; correct it, give "
          "`data.label_map`, or name it in `data.new_classes` if it is a new class",
          show(file.path), review.line, quote(review.label),
          quote(fmt::format("{}", fmt::join(classes, ", "))));
    }
    spellings.try_emplace(meaning, review.label);
  }
  if (spellings.size() == classes.size()) return known;
  Names all;
  for (const auto& entry : spellings) all.push_back(entry.second);
  if (all.size() > most_classes)
    throw InputError("{}: the task would have over {} classes; check `data.label_column`",
                     show(file.path), most_classes);
  return {all, /*learned_from_stars=*/false, file};
}

void Labels::read_stars() {
  stars_ = true;
  const int positive = static_cast<int>(classes_.size()) - 1;
  class_of_ = {{{1, ""}, 0},
               {{2, ""}, 0},
               {{3, ""}, positive == 2 ? std::optional(1) : std::nullopt},
               {{4, ""}, positive},
               {{5, ""}, positive},
               {meaning_of("negative"), 0},
               {meaning_of("positive"), positive}};
}

void Labels::require_trainable(const ReviewFile& file) const {
  Uses uses;
  for (const Review& review : file.reviews) {
    if (const auto index = classify(file.path, review)) uses[*index].push_back(&review);
  }
  if (uses.size() < 2) {
    throw InputError("{}: every review has the same label; training needs two classes or more",
                     show(file.path));
  }
  if (!stars_) {
    require_single_labels(file);
    require_only_ratings(uses, file);
    require_distinct_spellings(uses, file);
  }
  for (const auto& [index, reviews] : uses) {
    if (reviews.size() > 1 || uses.size() == 2) continue;
    const bool first = reviews[0] == file.reviews.data() && file.reading.header_line == 0;
    throw InputError("{}:{}: no other review has the label {}; correct it, remove the line, or {}",
                     show(file.path), reviews[0]->line, quote(reviews[0]->label),
                     first ? worded("give `data.header` yes") : worded("give `data.label_map`"));
  }
  if (!stars_) require_no_stray_answer(uses, file);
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
