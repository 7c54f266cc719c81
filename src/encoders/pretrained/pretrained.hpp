#pragma once

#include "encoders/pretrained/bert.hpp"
#include "encoders/pretrained/hub.hpp"
#include "encoders/pretrained/options.hpp"
#include "encoders/pretrained/tokenizer_files.hpp"
#include "encoders/word_encoder.hpp"

namespace kan {

class TooFewLayers : public InputError {
 public:
  using InputError::InputError;
};

/// A pretrained encoder's files, opened and checked. It is constant, so threads share it.
class Pretrained {
 public:
  /// `name` is for find_encoder, or empty for the default. Throws InputError.
  Pretrained(const std::string& name, EncoderOptions options);

  [[nodiscard]] const std::string& place() const { return folder_.place; }
  /// Of the weights, and of what the tokeniser does, in whichever file it comes.
  [[nodiscard]] std::string fingerprint() const;
  [[nodiscard]] const std::string& weights_fingerprint() const { return weights_fingerprint_; }
  [[nodiscard]] const Path& folder() const { return folder_.path; }
  [[nodiscard]] const EncoderOptions& options() const { return options_; }
  [[nodiscard]] const BertWeights& weights() const { return weights_; }
  [[nodiscard]] int width() const { return static_cast<int>(weights_.shape().width); }

  /// Its options with nothing left automatic, as a model records them.
  [[nodiscard]] SpelledSettings settings() const;

  /// What the transformer reads. Each piece's bytes are in `text` as it was given, and the special
  /// tokens and the prefix have none.
  EncodedText tokenise(std::string_view text, std::vector<Piece>* pieces = nullptr) const;

 private:
  BertConfig settle_options();

  EncoderFolder folder_;
  EncoderOptions options_;
  BertWeights weights_;
  PretrainedTokenizer tokenizer_;
  std::vector<Piece> opening_;
  std::string weights_fingerprint_;
};

}  // namespace kan
