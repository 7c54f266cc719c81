#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/settings.hpp"
#include "data/task.hpp"
#include "encoders/row_cache.hpp"
#include "store/vector_file.hpp"

namespace kan {

struct EncodedText {
  std::vector<std::int32_t> tokens;  ///< never empty
  std::vector<std::uint32_t> words;  ///< see Documents::words
  std::uint64_t identity = 0;        ///< equal for texts with the same tokens, before the cut
  int length = 0;                    ///< before the cut
  int unknown = 0;
  std::vector<float> focus;  ///< each token's weight, if the text is about an aspect
};

struct TextOptions : OptionGroup {
  int max_tokens = integer("train.max_tokens", 240, "tokens that a GRU reads of each review",
                           {1, 100'000, /*fixed=*/true});
  int tail_tokens =
      integer("train.tail_tokens", 0, "how many of them come from a longer review's end",
              {0, 100'000, /*fixed=*/true});
  bool keep_words = false;  ///< see Documents::words
};

/// Turns text into rows of a table that holds only the words met so far.
class WordEncoder {
 public:
  WordEncoder(const WordVectors& vectors, TextOptions options)
      : vectors_(vectors), options_(std::move(options)) {}

  /// `spellings`, if given, receives every token before the cut.
  EncodedText encode(std::string_view text, std::vector<std::string>* spellings = nullptr);

  /// Unlabelled if there are no `labels`.
  Documents encode_all(std::span<const std::string> texts, std::span<const int> labels = {},
                       std::span<Names> spellings = {});

  /// Fills the table that the texts so far refer to, through `cache` if it is given.
  void fill(EmbeddingTable& table, RowCache* cache = nullptr) const;

 private:
  struct Word {
    std::int32_t file_row = -1;  ///< -1 without a vector
    std::int32_t table_row = 0;  ///< 0 until some text keeps the word
    std::uint32_t hash = 0;
  };
  using Words = std::unordered_map<std::string, Word>;

  void look_up(const std::string& token, std::vector<Words::pointer>& found);

  const WordVectors& vectors_;
  TextOptions options_;
  Words words_;
  std::vector<std::int32_t> file_rows_;
};

}  // namespace kan
