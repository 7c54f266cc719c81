#include "gru/vectors/word_encoder.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "text/tokenizer.hpp"

namespace kan {

EncodedText WordEncoder::encode(std::string_view text, std::vector<std::string>* spellings) {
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
    if (options_.keep_words) encoded.words.push_back(entry->second.hash);
  }

  if (encoded.length > options_.max_tokens) {
    const int tail = std::min(options_.tail_tokens, options_.max_tokens);
    found.erase(found.begin() + (options_.max_tokens - tail), found.end() - tail);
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

void WordEncoder::look_up(const std::string& token, std::vector<Words::pointer>& found) {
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

Documents WordEncoder::encode_all(std::span<const std::string> texts, std::span<const int> labels,
                                  std::span<Names> spellings) {
  Documents documents;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const EncodedText text = encode(texts[i], spellings.empty() ? nullptr : &spellings[i]);
    documents.add(text.tokens, labels.empty() ? 0 : labels[i], text.words);
  }
  return documents;
}

void WordEncoder::fill(EmbeddingTable& table, RowCache* cache) const {
  const std::size_t width = table.width = vectors_.width();
  table.values.resize((file_rows_.size() + 1) * width);
  const auto known = std::span(table.values).subspan(width);
  cache != nullptr ? cache->read(file_rows_, known) : vectors_.read(file_rows_, known);
}

}  // namespace kan
