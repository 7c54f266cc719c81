#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "tables/reviews.hpp"

namespace kan {

/// A task of tags has a class for each set of them that it has met, named as in "food;service". So
/// its statistics and its known rows are those of any task, and each tag's follow by merging
/// classes.

/// The class of a review without any.
inline const std::string no_tags = "(none)";

/// The tags in a cell, in order and each once. Semicolons, commas, bars or line breaks part them.
Names tags_in(std::string_view cell);
std::string class_of_tags(const Names& tags);

/// A tag among a task's classes.
struct TagClasses {
  int alone = 0;         ///< the class of that tag by itself
  std::vector<int> all;  ///< the classes that have it

  bool operator==(const TagClasses&) const = default;
};

/// In order of name.
std::vector<TagClasses> tags_among(const Names& classes);

/// A task's classes once it has met these files, of which the first is to be learned. They include
/// `no_tags` and each tag alone. Throws InputError for a tag that looks like a slip.
Names classes_of_tags(const Names& learned, const std::vector<const ReviewFile*>& files);

/// Throws InputError if a file of classes seems to give its reviews several.
void require_single_labels(const ReviewFile& file);

}  // namespace kan
