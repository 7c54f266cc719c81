#pragma once

#include <span>
#include <string_view>
#include "model/answer.hpp"

namespace kan {

/// One family's way from texts to answers.
class Answerer {
 public:
  virtual ~Answerer() = default;

  /// Throws InputError, with the remedy, if the model cannot answer such a question.
  virtual void require(const Question& question) const = 0;
  [[nodiscard]] virtual std::vector<Answer> answer(const Question& question,
                                                   std::span<const std::string> texts,
                                                   std::span<const std::string> about) const = 0;
  /// Whether any token of a text is in the vocabulary, apart from punctuation.
  [[nodiscard]] virtual bool can_read(std::string_view text) const = 0;
  /// Only the aspects, at less cost than with the reviews' labels.
  [[nodiscard]] virtual std::vector<std::vector<Mention>> mentions(
      Target /*task*/, std::span<const std::string> /*texts*/, bool /*with_doubtful*/) const {
    return {};
  }
};

}  // namespace kan
