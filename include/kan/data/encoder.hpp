#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kan/data/task.hpp"
#include "kan/store/vector_file.hpp"

namespace kan {

struct EncodedText {
  std::vector<std::int32_t> tokens;  ///< never empty
  std::uint64_t identity = 0;        ///< equal for texts with the same tokens, before the cut
  int length = 0;                    ///< before the cut
  int unknown = 0;
};

/// Turns text into rows of a table that holds only the words met so far.
class Encoder {
 public:
  Encoder(const WordVectors& vectors, int max_tokens)
      : vectors_(vectors), max_tokens_(max_tokens) {}

  EncodedText encode(std::string_view text);

  [[nodiscard]] EmbeddingTable read_table() const;

 private:
  struct Word {
    std::int32_t file_row = -1;  ///< -1 without a vector
    std::int32_t table_row = 0;  ///< 0 until some text keeps the word
  };

  void append(const std::string& token, EncodedText& text);

  const WordVectors& vectors_;
  int max_tokens_;
  std::unordered_map<std::string, Word> words_;
  std::vector<std::int32_t> file_rows_;
};

}  // namespace kan
