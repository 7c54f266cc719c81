#pragma once

#include <unordered_map>

#include "insights/findings.hpp"

namespace kan::insights {

/// A mention, as one rank tells the leader of it.
struct AspectOpinion {
  std::string listed_as;
  Stretch place;
  Stretch sentence;
  double confidence = 0;
  double lean = 0;  ///< the probability of praise less that of complaint; 0 if it is neither
  std::vector<float> meaning;
  bool is_in_vocabulary = false;
  bool is_sure = false;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(listed_as, place.begin, place.end, sentence.begin, sentence.end, confidence, lean,
            meaning, is_in_vocabulary, is_sure);
  }
};

/// What has been said under one aspect_key.
struct Term {
  std::string key;
  bool listed = false;
  bool is_in_vocabulary = false;
  std::int64_t opinions = 0;
  std::int64_t sure_opinions = 0;
  std::int64_t as_quality = 0;
  double expected = 0;  ///< the sum of their confidences
  std::map<std::string, std::int64_t> spellings;
  std::vector<float> meaning;  ///< the sum of the sure ones'
  std::vector<Quote> praise, complaints;
};

struct Grouping {
  struct Member {
    std::size_t aspect;
    bool takes_doubtful;  ///< the term is so frequent that its doubtful mentions count too
  };

  std::vector<Aspect> aspects;  ///< with their names and quotes
  std::unordered_map<std::uint64_t, Member> terms;
  std::int64_t mentions_left_out = 0;  ///< of terms that there was no room for
};

/// The terms of a file. It holds a bounded number, and forgets the rarest.
class Terms {
 public:
  /// Grouping compares every pair, so it takes only so many of the commonest.
  static constexpr std::size_t most_grouped = 1500;

  /// Returns the term's number.
  std::uint64_t add(const AspectOpinion& opinion, std::string_view review, std::int64_t line);

  /// Joins spellings and synonyms, and leaves out what is too rare in so many `reviews`.
  [[nodiscard]] Grouping group(std::int64_t reviews) const;

 private:
  void forget_rarest();

  std::unordered_map<std::uint64_t, Term> terms_;
  std::int64_t forgotten_mentions_ = 0;
};

}  // namespace kan::insights
