#pragma once

#include "encoder/bert.hpp"
#include "encoder/hub.hpp"
#include "encoder/options.hpp"
#include "encoder/tokenizers/tokenizer_files.hpp"
#include "text/encoded_text.hpp"
#include "text/passages.hpp"

namespace kan {

class TooFewLayers : public InputError {
 public:
  using InputError::InputError;
};

/// A pretrained encoder's files, opened and checked. It is constant, so threads share it.
class Pretrained {
 public:
  /// Throws InputError.
  Pretrained(const WantedEncoder& wanted, EncoderOptions options);
  Pretrained(const std::string& name, EncoderOptions options)
      : Pretrained(WantedEncoder{name}, std::move(options)) {}

  [[nodiscard]] const std::string& place() const { return folder_.place; }
  [[nodiscard]] const std::string& commit() const { return folder_.commit; }
  /// Of all that decides a vector besides the options: the weights, the configuration and the
  /// tokeniser. Compare a stored one by `matches_fingerprint`.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  [[nodiscard]] const Path& folder() const { return folder_.path; }
  [[nodiscard]] const EncoderOptions& options() const { return options_; }
  [[nodiscard]] const BertWeights& weights() const { return weights_; }
  [[nodiscard]] int width() const { return static_cast<int>(weights_.shape().width); }

  /// Its options with nothing left automatic, as a model records them.
  [[nodiscard]] SpelledSettings settings() const;

  /// What the transformer reads. Each piece's bytes are in `text` as it was given, and the special
  /// tokens and the prefix have none.
  EncodedText tokenise(std::string_view text, std::vector<Piece>* pieces = nullptr,
                       TextHandling handling = TextHandling::spelled_out) const;
  /// The code of a text's language, if the encoder knows only one and that is another.
  [[nodiscard]] std::string foreign_language_of(std::string_view text) const;
  [[nodiscard]] bool is_unknown(const Piece& piece) const { return piece.id == tokenizer_.unknown; }

 private:
  BertConfig settle_options(bool all_layers);
  [[nodiscard]] std::string find_fingerprint() const;
  [[nodiscard]] std::vector<Piece> split_naming_emoji(std::string_view text, Stretch part) const;
  [[nodiscard]] std::string language_of_plain(std::string_view text) const;

  EncoderFolder folder_;
  EncoderOptions options_;
  BertWeights weights_;
  PretrainedTokenizer tokenizer_;
  std::vector<Piece> opening_;
  std::string fingerprint_;
};

}  // namespace kan
