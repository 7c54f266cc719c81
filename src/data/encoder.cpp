#include "kan/data/encoder.hpp"

#include "kan/core/hash.hpp"
#include "kan/data/tokenizer.hpp"

namespace kan {

EncodedText Encoder::encode(std::string_view text) {
  EncodedText encoded;
  Hasher identity;
  for (const std::string& token : tokenize(text)) {
    identity.add(token);
    append(token, encoded);
  }
  if (encoded.tokens.empty()) encoded = {.tokens = {0}, .length = 1, .unknown = 1};
  encoded.identity = identity.value();
  return encoded;
}

void Encoder::append(const std::string& token, EncodedText& text) {
  auto known = words_.find(token);
  if (known == words_.end()) {
    const auto row = vectors_.find(token);
    if (const auto pieces = row ? std::vector<std::string>() : split_at_punctuation(token);
        pieces.size() > 1) {
      for (const std::string& piece : pieces) append(piece, text);
      return;
    }
    known = words_.emplace(token, Word{.file_row = row.value_or(-1)}).first;
  }
  Word& word = known->second;
  text.unknown += word.file_row < 0 ? 1 : 0;
  if (text.length++ >= max_tokens_) return;
  if (word.file_row >= 0 && word.table_row == 0) {
    file_rows_.push_back(word.file_row);
    word.table_row = static_cast<std::int32_t>(file_rows_.size());
  }
  text.tokens.push_back(word.table_row);
}

EmbeddingTable Encoder::read_table() const {
  const int width = vectors_.width();
  EmbeddingTable table{width, std::vector<float>((file_rows_.size() + 1) * width)};
  vectors_.read(file_rows_, std::span(table.values).subspan(width));
  return table;
}

}  // namespace kan
