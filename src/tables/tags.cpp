#include "tables/tags.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <map>
#include <set>
#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/labels.hpp"
#include "tables/near_labels.hpp"

namespace kan {

namespace {

struct TagUse {
  std::string spelling;
  std::size_t reviews = 0;
  std::int64_t line = 0;
};

std::map<LabelMeaning, TagUse> uses_in(const ReviewFile& file) {
  std::map<LabelMeaning, TagUse> uses;
  for (const Review& review : file.reviews) {
    for (const std::string& tag : tags_in(review.label))
      ++uses.try_emplace(meaning_of(tag), TagUse{tag, 0, review.line}).first->second.reviews;
  }
  return uses;
}

void require_meant_tags(const Names& learned, const ReviewFile& file) {
  const auto is_among = [](const Names& names, const LabelMeaning& tag) {
    return std::ranges::count(names, tag, meaning_of) > 0;
  };
  const auto uses = uses_in(file);
  for (const auto& [tag, use] : uses) {
    if (is_among(learned, tag) || is_among(file.new_classes, tag)) continue;
    const auto like = std::ranges::find_if(uses, [&, &own = use](auto& other) {
      return other.second.reviews > own.reviews &&
             is_near_spelling({own.spelling, own.reviews},
                              {other.second.spelling, other.second.reviews});
    });
    if (learned.empty() && like == uses.end()) continue;
    throw InputError(
        "{}:{}: the tag {} {}; correct it, or name it in `data.new_classes` if it is a tag of its "
        "own",
        show(file.path), use.line, quote(use.spelling),
        like == uses.end() ? "is new to the task" : "looks like " + quote(like->second.spelling));
  }
}

}  // namespace

Names tags_in(std::string_view cell) {
  // A list of Python's or of JSON, as pandas writes it into a cell.
  const bool is_list = cell.starts_with('[') && cell.ends_with(']');
  std::string plain(is_list ? cell.substr(1, cell.size() - 2) : cell);
  // A tag cannot hold a separator, so inside a list's quotes that becomes a space.
  for (char open = 0; char& byte : plain) {
    if (is_list && (open == 0 ? byte == '"' || byte == '\'' : byte == open))
      open = open == 0 ? byte : '\0';
    if (open != 0 && std::string_view(",;|\n").find(byte) != std::string_view::npos) byte = ' ';
  }
  plain.erase(
      std::ranges::unique(
          plain, [&](char one, char other) { return is_list && one == ' ' && other == ' '; })
          .begin(),
      plain.end());
  std::ranges::replace_if(
      plain,
      [](char byte) { return std::string_view(",|\n").find(byte) != std::string_view::npos; }, ';');
  std::map<LabelMeaning, std::string> found;
  for (std::string_view tag : split(plain, ';')) {
    tag = trim(tag);
    if (is_list && tag.size() > 1 && (tag[0] == '"' || tag[0] == '\''))
      tag = trim(tag.substr(1, tag.size() - 2));
    constexpr std::array nothing{"", "(none)", "none", "n/a", "nan", "null", "-"};
    if (std::ranges::count(nothing, ascii_lower(tag)) == 0) found.try_emplace(meaning_of(tag), tag);
  }
  Names tags;
  for (auto& [meaning, tag] : found) tags.push_back(std::move(tag));
  return tags;
}

std::string class_of_tags(const Names& tags) {
  return tags.empty() ? no_tags : fmt::to_string(fmt::join(tags, ";"));
}

std::vector<TagClasses> tags_among(const Names& classes) {
  std::map<LabelMeaning, TagClasses> by_name;
  for (int label = 0; label < std::ssize(classes); ++label) {
    const Names tags = tags_in(classes[label]);
    for (const std::string& tag : tags) by_name[meaning_of(tag)].all.push_back(label);
    if (tags.size() == 1) by_name[meaning_of(tags[0])].alone = label;
  }
  std::vector<TagClasses> tags;
  tags.reserve(by_name.size());
  for (auto& [name, own] : by_name) tags.push_back(std::move(own));
  return tags;
}

Names classes_of_tags(const Names& learned, const std::vector<const ReviewFile*>& files) {
  require_meant_tags(learned, *files.at(0));
  std::map<LabelMeaning, std::string> spellings{{meaning_of(no_tags), no_tags}};
  for (const std::string& name : learned) spellings.try_emplace(meaning_of(name), name);
  for (const ReviewFile* file : files) {
    for (const Review& review : file->reviews) {
      spellings.try_emplace(meaning_of(review.label), review.label);
      for (const std::string& tag : tags_in(review.label))
        spellings.try_emplace(meaning_of(tag), tag);
      if (spellings.size() > Labels::most_classes) {
        throw InputError(
            "{}:{}: there are over {} different tags and sets of tags; split them among several "
            "tasks",
            show(file->path), review.line, Labels::most_classes);
      }
    }
  }
  Names classes;
  for (auto& [meaning, name] : spellings) classes.push_back(std::move(name));
  return classes;
}

void require_single_labels(const ReviewFile& file) {
  std::map<LabelMeaning, const Review*> labels;
  for (const Review& review : file.reviews) labels.try_emplace(meaning_of(review.label), &review);
  for (const auto& [meaning, review] : labels) {
    // "Home, garden" is one class, unless "Home" is another.
    const Names parts = meaning.second.empty() ? Names() : tags_in(review->label);
    const bool has_class =
        std::ranges::any_of(parts, [&](auto& part) { return labels.contains(meaning_of(part)); });
    if (parts.size() < 2 || (!has_class && review->label.find(';') == std::string::npos) ||
        std::ranges::count(file.new_classes, meaning, meaning_of) > 0)
      continue;
    throw InputError(
        "{}:{}: the label {} looks like several; give `tags` to learn each of them, or name it in "
        "`data.new_classes` if it is one class",
        show(file.path), review->line, quote(review->label));
  }
}

}  // namespace kan
