#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/vector_file.hpp"
#include "gru/vectors/row_cache.hpp"
#include "model/learning/task.hpp"
#include "model/options.hpp"
#include "text/encoded_text.hpp"

namespace kan {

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
