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
  std::vector<std::uint32_t> words;  ///< see Documents::words
  std::uint64_t identity = 0;        ///< equal for texts with the same tokens, before the cut
  int length = 0;                    ///< before the cut
  int unknown = 0;
};

struct Cut {
  int max_tokens = 240;
  int tail_tokens = 0;  ///< how many of those come from a longer review's end
  bool keep_words = false;
};

/// Turns text into rows of a table that holds only the words met so far.
class Encoder {
 public:
  Encoder(const WordVectors& vectors, Cut cut) : vectors_(vectors), cut_(cut) {}

  /// `spellings`, if given, receives every token before the cut.
  EncodedText encode(std::string_view text, std::vector<std::string>* spellings = nullptr);

  /// Adds the rows that `table`, empty or from an earlier call, lacks.
  void complete(EmbeddingTable& table) const;

  [[nodiscard]] std::size_t words_met() const { return words_.size(); }

 private:
  struct Word {
    std::int32_t file_row = -1;  ///< -1 without a vector
    std::int32_t table_row = 0;  ///< 0 until some text keeps the word
    std::uint32_t hash = 0;
  };
  using Words = std::unordered_map<std::string, Word>;

  void look_up(const std::string& token, std::vector<Words::pointer>& found);

  const WordVectors& vectors_;
  Cut cut_;
  Words words_;
  std::vector<std::int32_t> file_rows_;
};

}  // namespace kan
