#pragma once

#include <map>
#include <unordered_map>
#include "insights/findings.hpp"

namespace kan::insights {

/// What has been said under one aspect_key.
struct Term {
  std::string key;
  bool listed = false;
  bool is_in_vocabulary = false;
  std::int64_t opinions = 0;
  std::int64_t as_quality = 0;
  std::map<std::string, std::int64_t> spellings;
};

struct Grouping {
  /// Nothing if its term is too rare to be reported.
  [[nodiscard]] std::optional<std::size_t> aspect_of(const Mention& mention) const;

  std::vector<Subject> aspects;  ///< with their names, roughly the commonest first
  std::unordered_map<std::string, std::size_t> by_key;
  std::int64_t mentions_left_out = 0;  ///< of terms that there was no room for
};

/// The terms of a file. It holds a bounded number, and forgets the rarest.
class Terms {
 public:
  /// Grouping compares every pair, so it takes only so many of the commonest.
  static constexpr std::size_t most_grouped = 1500;

  void add(const Mention& mention, std::string_view review);
  /// Joins spellings and synonyms, and leaves out what is too rare in so many `reviews`.
  [[nodiscard]] Grouping group(std::int64_t reviews) const;

 private:
  void forget_rarest();

  std::unordered_map<std::string, Term> terms_;
  std::int64_t forgotten_mentions_ = 0;
};

}  // namespace kan::insights
