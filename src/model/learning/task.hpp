#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace kan {

/// Labelled reviews as rows of an EmbeddingTable, or an encoder's token ids, end to end. None is
/// empty.
class Documents {
 public:
  void add(std::span<const std::int32_t> tokens, int label,
           std::span<const std::uint32_t> words = {}) {
    words_.insert(words_.end(), words.begin(), words.end());
    word_starts_.push_back(words_.size());
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
    starts_.push_back(tokens_.size());
    labels_.push_back(label);
  }
  /// Copies a review of `from`, with its features and identity, under another label.
  void add_from(const Documents& from, int document, int label) {
    add(from.tokens(document), label);
    const std::span<const float> own = from.features(document);
    features_.insert(features_.end(), own.begin(), own.end());
    identities_.push_back(from.identity(document));
  }
  /// Gives every review, in turn, a hash of its uncut text and aspect.
  void set_identities(std::vector<std::uint64_t> identities) {
    identities_ = std::move(identities);
  }
  /// Gives every token, in turn, equally many numbers to be read beside its vector. For an encoder
  /// there is one, the token's weight in the vector of an aspect.
  void set_features(std::vector<float> features) { features_ = std::move(features); }
  /// Gives every review, in turn, its vector from a pretrained encoder.
  void set_vectors(std::vector<float> vectors) { vectors_ = std::move(vectors); }
  /// Gives each label the number that `places` has for it.
  void renumber(std::span<const int> places) {
    for (int& label : labels_) label = places[label];
  }
  void shrink_to_fit() {
    tokens_.shrink_to_fit();
    words_.shrink_to_fit();
  }

  [[nodiscard]] int size() const { return static_cast<int>(labels_.size()); }
  [[nodiscard]] std::size_t total_tokens() const { return tokens_.size(); }
  [[nodiscard]] std::span<const std::int32_t> tokens(int document) const {
    return std::span(tokens_).subspan(starts_[document], starts_[document + 1] - starts_[document]);
  }
  [[nodiscard]] int length(int document) const { return static_cast<int>(tokens(document).size()); }
  [[nodiscard]] int label(int document) const { return labels_[document]; }
  [[nodiscard]] std::uint64_t identity(int document) const { return identities_.at(document); }
  /// The hash of every token of the uncut review, if the encoder was asked to keep them.
  [[nodiscard]] std::span<const std::uint32_t> words(int document) const {
    const std::size_t start = word_starts_[document];
    return std::span(words_).subspan(start, word_starts_[document + 1] - start);
  }
  [[nodiscard]] std::size_t features_per_token() const {
    return features_.empty() ? 0 : features_.size() / tokens_.size();
  }
  [[nodiscard]] std::span<const float> features(int document) const {
    const std::size_t width = features_per_token();
    return std::span(features_).subspan(starts_[document] * width, tokens(document).size() * width);
  }
  [[nodiscard]] std::span<const float> vectors() const { return vectors_; }

 private:
  std::vector<std::int32_t> tokens_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<std::uint32_t> words_;
  std::vector<std::size_t> word_starts_ = {0};
  std::vector<float> features_, vectors_;
  std::vector<int> labels_;
  std::vector<std::uint64_t> identities_;
};

/// The vectors of just the words in use. Row 0 is the unknown token, and is zero.
struct EmbeddingTable {
  int width = 0;
  std::vector<float> values;

  [[nodiscard]] int rows() const { return static_cast<int>(values.size() / width); }
};

/// What loading found in a task's files.
struct Audit {
  std::int64_t neutral_rows = 0;   ///< three stars, left out
  std::int64_t leaked_rows = 0;    ///< training rows that are also in dev or test
  std::int64_t repeated_rows = 0;  ///< left out of training, for a method that counts each once
  std::int64_t dev_rows_in_test = 0;
  std::int64_t foreign_rows = 0;  ///< training rows in a language that the encoder was not made for
  std::int64_t tokens = 0;        ///< before the cut
  std::int64_t unknown_tokens = 0;
  std::int64_t cut_tokens = 0;
  std::string columns;               ///< that the training rows came from
  std::vector<std::string> remarks;  ///< on how the files were read
};

struct Task {
  std::string name;
  std::vector<std::string> classes;
  Documents train;
  Documents dev;
  Documents test;
  Documents unlabelled;     ///< the rows that are to leave a task, such as those now of three stars
  std::string fingerprint;  ///< of every split's text and classes
  std::string rows_fingerprint;  ///< of the training rows as a set, however they were written
  Audit audit;
  bool stars = false;  ///< the labels were ratings
  bool of_aspects = false;
  bool of_tags = false;
  /// For several tasks pooled as one: how many of the classes, in turn, belong to each.
  std::vector<int> parts;
  std::optional<int> replaces;  ///< the number of a learned task whose place it will take
  bool apart =
      false;  ///< it asks something else than the tasks before, and must change nothing of theirs
  std::vector<double> totals;  ///< of the train split's vectors, once an encoder has read it
};

}  // namespace kan
