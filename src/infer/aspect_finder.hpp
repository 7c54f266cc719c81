#pragma once

#include <mutex>

#include "encoders/pretrained/sentence_encoder.hpp"
#include "methods/aspects/heads.hpp"
#include "methods/aspects/list.hpp"

namespace kan {

/// One place where a review speaks of an aspect.
struct Mention {
  std::string text;
  std::string listed_as;  ///< its name in the client's list, if it is there
  Stretch place;          ///< in the review, like `sentence`
  Stretch sentence;
  std::size_t start = 0;  ///< `place` in code points
  std::size_t end = 0;
  double confidence = 0;          ///< that it is an aspect
  bool is_in_vocabulary = false;  ///< each word is one token, as no slip of typing is
  int label = 0;
  std::vector<double> probabilities;
  std::vector<float> meaning;  ///< the mean of its words' vectors, for `with_doubtful`
};

/// Sets `start` and `end` from the places of mentions that are in order.
void count_in_code_points(std::vector<Mention>& mentions, std::string_view text);

struct AspectFiles {
  Path heads;  ///< empty for the ready model's
  Path list;   ///< may be empty
};

/// Any number of threads may call it.
class AspectFinder {
 public:
  /// `encoder` must outlive it. Throws InputError for a file that was named and will not do.
  AspectFinder(const SentenceEncoder& encoder, AspectFiles files);

  /// Null if there are none for this encoder.
  [[nodiscard]] const aspects::Heads* heads() const;
  /// Throws InputError, with the remedy, in that case.
  void require_heads() const;

  /// Each text's mentions in order, as `judge` labels them. `with_doubtful` adds those that only
  /// more evidence would make aspects.
  [[nodiscard]] std::vector<std::vector<Mention>> find(std::span<const std::string> texts,
                                                       const analytic::Head& judge,
                                                       bool with_doubtful) const;

 private:
  [[nodiscard]] std::vector<Mention> find_in(std::string_view sentence,
                                             std::span<const Piece> pieces,
                                             std::span<const float> states,
                                             const analytic::Head& judge, bool with_doubtful) const;

  const SentenceEncoder& encoder_;
  AspectFiles files_;
  aspects::AspectList list_;
  mutable std::once_flag loaded_;
  mutable std::optional<aspects::Heads> heads_;
  mutable std::string made_for_;
};

}  // namespace kan
