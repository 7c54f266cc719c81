#pragma once

#include <mutex>

#include "clients/aspects/heads.hpp"
#include "clients/aspects/list.hpp"
#include "clients/aspects/marks.hpp"
#include "clients/head.hpp"
#include "encoder/sentence_encoder.hpp"
#include "model/answer.hpp"

namespace kan {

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

  [[nodiscard]] const aspects::AspectList& list() const { return list_; }

  /// Each text's mentions in order, labelled by the heads or else by `task`, the head of a task of
  /// aspects.
  [[nodiscard]] std::vector<std::vector<Mention>> find(std::span<const std::string> texts,
                                                       const analytic::Head* task) const;

  // These are the steps of `find`, for a caller that needs the states too.
  [[nodiscard]] std::vector<Stretch> passages_of(std::string_view text) const;
  [[nodiscard]] bool looks_at(std::string_view passage, const EncodedText& encoded) const;
  [[nodiscard]] aspects::Marks mark(const aspects::EncodedSentence& passage,
                                    const analytic::Head* task, bool for_any_list) const;

 private:
  const SentenceEncoder& encoder_;
  AspectFiles files_;
  aspects::AspectList list_;
  mutable std::once_flag loaded_;
  mutable std::optional<aspects::Heads> heads_;
  mutable std::string made_for_;
};

}  // namespace kan
