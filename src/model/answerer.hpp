#pragma once

#include <algorithm>
#include <cctype>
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
  /// Why a text that is not blank would get no label from that task, or null if it gets one.
  [[nodiscard]] virtual const char* obstacle_in(Target task, std::string_view text) const = 0;

  /// Enough to answer at full speed.
  [[nodiscard]] virtual std::size_t tokens_in_a_batch() const = 0;

  /// The code of a text's language, if it is foreign to the model's encoder.
  [[nodiscard]] virtual std::string language_of(std::string_view /*text*/) const { return ""; }

  /// Only the aspects, at less cost than with the reviews' labels.
  [[nodiscard]] virtual std::vector<std::vector<Mention>> mentions(
      Target /*task*/, std::span<const std::string> /*texts*/) const {
    return {};
  }
};

/// Every vocabulary has English, so only a text without any needs a look at its tokens.
inline bool has_plain_word(std::string_view text) {
  const auto is_english = [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) != 0; };
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  return std::ranges::any_of(text, is_english) || std::ranges::all_of(text, is_ascii);
}

}  // namespace kan
