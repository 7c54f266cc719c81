#pragma once

#include "encoder/low_rank_update.hpp"

namespace kan {

/// What config.json says of a model in BERT's or XLM-RoBERTa's layout.
struct BertConfig {
  /// Throws InputError for any other layout.
  static BertConfig read(const Path& file);

  TransformerShape shape;
  std::int64_t positions = 0;
  std::int64_t token_types = 0;
  std::int32_t padding = -1;  ///< XLM-RoBERTa counts positions from after this id; BERT from 0
  // What an adapted encoder was trained with.
  int usual_layer = 0;
  std::optional<std::string> usual_prefix;

  [[nodiscard]] int longest_text() const { return static_cast<int>(positions) - padding - 1; }
};

/// The first `config.shape.layers` layers of a model.safetensors.
class BertWeights final : public TransformerWeights {
 public:
  /// `update` may be empty.
  BertWeights(const Path& file, const BertConfig& config, const Path& update = {});

  [[nodiscard]] const BertConfig& config() const { return config_; }
  [[nodiscard]] std::string fingerprint() const { return file_.fingerprint(); }
  [[nodiscard]] const std::optional<LowRankUpdate>& update() const { return update_; }

  /// A copy of the file, with these as its first layers.
  void write_with(std::vector<LayerWeights> layers, const Path& target) const;

  [[nodiscard]] TransformerShape shape() const override { return config_.shape; }
  [[nodiscard]] Affine embedding_norm() const override { return norm("embeddings"); }
  [[nodiscard]] LayerWeights layer(std::size_t index) const override;
  [[nodiscard]] Array<float> word_embeddings() const override {
    return file_.read(words_, words_shape());
  }
  void read_word(std::int32_t id, std::span<float> out) const override {
    file_.read(words_, id * out.size(), out);
  }
  [[nodiscard]] const Array<float>& position_embeddings() const override { return positions_; }
  [[nodiscard]] std::vector<std::int32_t> positions_of(TokenIds text) const override;

 private:
  [[nodiscard]] Shape words_shape() const {
    return {config_.shape.vocabulary, static_cast<std::int64_t>(config_.shape.width)};
  }
  [[nodiscard]] Affine dense(const std::string& name, std::size_t outputs,
                             std::size_t inputs) const;
  [[nodiscard]] Affine norm(const std::string& owner) const;

  Safetensors file_;
  std::optional<LowRankUpdate> update_;
  BertConfig config_;
  std::string prefix_;  ///< a model that was saved with a head has its encoder under a name
  std::string words_;
  Array<float> positions_;
};

}  // namespace kan
