#include "kan/data/encoder.hpp"

#include <algorithm>

#include "kan/core/hash.hpp"
#include "kan/data/tokenizer.hpp"

namespace kan {

std::uint32_t word_hash(std::string_view token) {
  return static_cast<std::uint32_t>(Hasher().add(token).value());
}

EncodedText Encoder::encode(std::string_view text, std::vector<std::string>* spellings) {
  Hasher identity;
  std::vector<Words::pointer> found;
  for (const std::string& token : tokenize(text)) {
    identity.add(token);
    look_up(token, found);
  }
  EncodedText encoded{.identity = identity.value(), .length = static_cast<int>(found.size())};
  if (found.empty())
    return {.tokens = {0}, .identity = encoded.identity, .length = 1, .unknown = 1};
  for (const auto* entry : found) {
    encoded.unknown += entry->second.file_row < 0 ? 1 : 0;
    if (spellings != nullptr) spellings->push_back(entry->first);
    if (cut_.keep_words) encoded.words.push_back(entry->second.hash);
  }

  if (encoded.length > cut_.max_tokens) {
    const int tail = std::min(cut_.tail_tokens, cut_.max_tokens);
    found.erase(found.begin() + (cut_.max_tokens - tail), found.end() - tail);
  }
  for (auto* entry : found) {
    Word& word = entry->second;
    if (word.file_row >= 0 && word.table_row == 0) {
      file_rows_.push_back(word.file_row);
      word.table_row = static_cast<std::int32_t>(file_rows_.size());
    }
    encoded.tokens.push_back(word.table_row);
  }
  return encoded;
}

void Encoder::look_up(const std::string& token, std::vector<Words::pointer>& found) {
  auto known = words_.find(token);
  if (known == words_.end()) {
    const auto row = vectors_.find(token);
    if (const auto pieces = row ? std::vector<std::string>() : split_at_punctuation(token);
        pieces.size() > 1) {
      for (const std::string& piece : pieces) look_up(piece, found);
      return;
    }
    known =
        words_.emplace(token, Word{.file_row = row.value_or(-1), .hash = word_hash(token)}).first;
  }
  found.push_back(&*known);
}

void Encoder::complete(EmbeddingTable& table) const {
  const std::size_t width = table.width = vectors_.width();
  const std::size_t filled = std::max(table.rows(), 1);
  table.values.resize((file_rows_.size() + 1) * width);
  vectors_.read(std::span(file_rows_).subspan(filled - 1),
                std::span(table.values).subspan(filled * width));
}

}  // namespace kan
