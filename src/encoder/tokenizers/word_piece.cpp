#include <utf8proc.h>

#include <algorithm>
#include <cctype>

#include "base/hash.hpp"
#include "encoder/tokenizers/subwords.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

bool is_space(CodePoint code) {
  const auto category = utf8proc_category(code);
  return code == '\t' || code == '\n' || code == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool is_invisible(CodePoint code) {
  constexpr CodePoint replacement = 0xfffd;
  return code == replacement || utf8proc_category(code) >= UTF8PROC_CATEGORY_CC;
}

bool is_punctuation(CodePoint code) {
  if (code < 0x80) return std::isalnum(code) == 0;
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

/// A normalised word, and where each of its characters is, in it and in the text.
struct Word {
  struct Character {
    std::size_t offset;
    std::uint32_t begin, end;
  };
  std::string spelling;
  std::vector<Character> characters;
};

class WordPiece final : public Subwords {
 public:
  explicit WordPiece(WordPieceModel model) : model_(std::move(model)) {}

  // The sum does not depend on the map's order. No text has the empty piece that vocab.txt ends in.
  [[nodiscard]] std::uint64_t fingerprint() const override {
    std::uint64_t vocabulary = 0;
    for (const auto& [piece, id] : model_.ids)
      vocabulary += piece.empty() ? 0 : Hasher().add(piece).add_values(std::array{id}).value();
    return Hasher()
        .add_values(std::array{vocabulary})
        .add_values(std::array{model_.lower_case, model_.strip_accents, model_.split_ideographs})
        .value();
  }

  [[nodiscard]] std::vector<Piece> split(std::string_view text) const override {
    std::vector<Piece> pieces;
    Word word;
    for (std::string_view rest = text; !rest.empty();) {
      const auto begin = static_cast<std::uint32_t>(text.size() - rest.size());
      const CodePoint typed = take_character(rest);
      const auto end = static_cast<std::uint32_t>(text.size() - rest.size());
      if (typed == broken_byte) continue;
      if (is_space(typed)) {
        finish(word, pieces);
        continue;
      }
      if (is_invisible(typed)) continue;
      for (const CodePoint code : normalise(typed)) {
        const bool alone = is_punctuation(code) || (model_.split_ideographs && is_ideograph(typed));
        if (alone) finish(word, pieces);
        word.characters.push_back({word.spelling.size(), begin, end});
        append_utf8(word.spelling, code);
        if (alone) finish(word, pieces);
      }
    }
    finish(word, pieces);
    return pieces;
  }

  [[nodiscard]] bool drops(CodePoint typed) const override {
    return typed == broken_byte ||
           (!is_space(typed) && (is_invisible(typed) || normalise(typed).empty()));
  }

  [[nodiscard]] std::size_t match(std::string_view text, std::string_view token) const override {
    const auto take = [&](std::string_view& from, std::vector<CodePoint>& codes) {
      const CodePoint typed = take_character(from);
      if (drops(typed)) return;
      std::ranges::copy(normalise(is_space(typed) ? ' ' : typed), std::back_inserter(codes));
    };
    std::vector<CodePoint> wanted;
    std::vector<CodePoint> found;
    while (!token.empty()) take(token, wanted);
    std::string_view rest = text;
    while (!rest.empty() && found.size() < wanted.size()) {
      take(rest, found);
      if (found.empty() || found[0] != wanted[0]) return 0;
    }
    return found == wanted ? text.size() - rest.size() : 0;
  }

 private:
  [[nodiscard]] std::vector<CodePoint> normalise(CodePoint typed) const {
    constexpr CodePoint dotted_capital_i = 0x130;
    std::vector<CodePoint> codes{typed};
    // Of all capitals, only that one's lower case is two characters.
    if (typed >= 0x80 &&
        (model_.strip_accents || (model_.lower_case && typed == dotted_capital_i))) {
      constexpr int longest_decomposition = 4;
      codes.resize(longest_decomposition);
      codes.resize(utf8proc_decompose_char(typed, codes.data(), longest_decomposition,
                                           UTF8PROC_DECOMPOSE, nullptr));
    }
    if (model_.strip_accents) {
      std::erase_if(codes,
                    [](auto code) { return utf8proc_category(code) == UTF8PROC_CATEGORY_MN; });
    }
    if (model_.lower_case) {
      for (CodePoint& code : codes) code = utf8proc_tolower(code);
    }
    return codes;
  }

  void finish(Word& word, std::vector<Piece>& pieces) const {
    constexpr std::size_t longest_word = 100;
    const std::size_t before = pieces.size();
    if (word.characters.size() > longest_word || !cover(word, pieces)) {
      pieces.resize(before);
      pieces.push_back({model_.unknown, word.characters.front().begin, word.characters.back().end});
    }
    word.spelling.clear();
    word.characters.clear();
  }

  /// Takes the longest known piece each time. False if it gets stuck.
  bool cover(const Word& word, std::vector<Piece>& pieces) const {
    const auto& characters = word.characters;
    for (std::size_t first = 0, end = 0; first < characters.size(); first = end) {
      std::string key = (first > 0 ? "##" : "") + word.spelling.substr(characters[first].offset);
      std::size_t key_end = word.spelling.size();
      for (end = characters.size(); !model_.ids.contains(key);) {
        if (--end == first) return false;
        key.resize(key.size() - (key_end - characters[end].offset));
        key_end = characters[end].offset;
      }
      pieces.push_back({model_.ids.at(key), characters[first].begin, characters[end - 1].end});
    }
    return true;
  }

  WordPieceModel model_;
};

}  // namespace

std::unique_ptr<Subwords> make_word_piece(WordPieceModel model) {
  return std::make_unique<WordPiece>(std::move(model));
}

}  // namespace kan
