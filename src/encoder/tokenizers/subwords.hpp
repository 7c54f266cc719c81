#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "text/unicode.hpp"

/// The tokenisers of pretrained encoders.
namespace kan {

struct Piece {
  std::int32_t id = 0;
  std::uint32_t begin = 0;  ///< in bytes of the text
  std::uint32_t end = 0;
};

/// Constant, so threads share it.
class Subwords {
 public:
  virtual ~Subwords() = default;
  [[nodiscard]] virtual std::vector<Piece> split(std::string_view text) const = 0;
  /// How many of the first bytes of `text` normalise to what `token` does; 0 if none do.
  [[nodiscard]] virtual std::size_t match(std::string_view text, std::string_view token) const {
    return text.starts_with(token) ? token.size() : 0;
  }
  /// Whether normalising removes a character, so that its neighbours meet.
  [[nodiscard]] virtual bool drops(CodePoint /*typed*/) const { return false; }
  /// Of all that decides the pieces.
  [[nodiscard]] virtual std::uint64_t fingerprint() const = 0;
};

struct WordPieceModel {
  std::unordered_map<std::string, std::int32_t> ids;
  std::int32_t unknown = 0;
  bool lower_case = true;
  bool strip_accents = true;
  bool split_ideographs = true;
};

/// BERT's.
std::unique_ptr<Subwords> make_word_piece(WordPieceModel model);

struct UnigramModel {
  std::vector<std::pair<std::string, float>> pieces;  ///< by id, with their scores
  std::int32_t unknown = 0;
  std::string character_map;  ///< SentencePiece's compiled normalisation, in base 64
};

/// XLM-RoBERTa's. Both throw InputError for a model that SentencePiece refuses.
std::unique_ptr<Subwords> make_sentence_piece(const UnigramModel& model);
/// From the bytes of sentencepiece.bpe.model.
std::unique_ptr<Subwords> load_sentence_piece(std::string_view file);

}  // namespace kan
