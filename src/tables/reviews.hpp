#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tables/record_reader.hpp"

namespace kan {

constexpr const char* repeated_row = "a repeat of an earlier row, which counts once";

struct Review {
  std::string text;
  std::string label;
  std::int64_t line = 0;
  std::string aspect;  ///< what the label is about; empty for the whole text
};

struct ReviewFile {
  Path path;
  std::vector<Review> reviews;
  Reading reading = {};
  Stars stars = Stars::automatic;  ///< it stays so if nothing says what labels from 1 to 5 are
  Names new_classes = {};
  bool of_aspects = false;
};

/// All the labelled reviews of a file. Throws InputError, also if there are none.
ReviewFile read_reviews(const Path& path, const ReadOptions& options = {});

/// The same for reviews in memory, whose indices stand for lines.
ReviewFile reviews_of(const Path& name, const Names& texts, const Names& labels,
                      const std::string& labels_name, const ReadOptions& options,
                      const Names& aspects = {});

/// Leaves out, and counts, the reviews that would get no label. Throws InputError if none is left.
void skip_unjudged(ReviewFile& file, const std::function<bool(std::string_view)>& gets_no_label);

/// Like `read_reviews`, but keeping only the first `texts` texts, and content with none.
ReviewFile survey_reviews(const Path& path, const ReadOptions& options, std::size_t texts);

/// All the texts of a file whose labels, if it has any, do not matter.
ReviewFile read_unlabelled(const Path& path, const ReadOptions& options);

/// Streams the texts of a file whose labels, if it has any, do not matter. It warns of what it
/// skips.
void for_each_text(const Path& path, const ReadOptions& options,
                   const std::function<void(const std::string&)>& visit);

/// Which columns were read, in a sentence; empty for a format that has none.
std::string columns_used(const Path& path, const Reading& reading);

/// Sentences on all that was guessed at or left out, beyond blank lines and a usual header.
Names remarks_on(const ReviewFile& file);

}  // namespace kan
