#include "encoder/bert.hpp"

#include "encoder/json_file.hpp"

namespace kan {
namespace {

constexpr std::string_view words_name = "embeddings.word_embeddings.weight";

void require_layout(const nlohmann::json& json) {
  const auto refuse = [&](const char* key) {
    return InputError(
        "its {} is {}, which is not supported; give `data.encoder` a model in BERT's or "
        "XLM-RoBERTa's layout, such as intfloat/e5-base-v2",
        key, printable(json.value(key, nlohmann::json("missing")).dump()));
  };
  const std::string type = json.value("model_type", "");
  if (type != "bert" && type != "xlm-roberta") throw refuse("model_type");
  if (json.value("hidden_act", "gelu") != "gelu") throw refuse("hidden_act");
  if (json.value("position_embedding_type", "absolute") != "absolute")
    throw refuse("position_embedding_type");
  if (json.value("is_decoder", false)) throw refuse("is_decoder");
}

}  // namespace

BertConfig BertConfig::read(const Path& file) {
  return read_json_file(file, [](const nlohmann::json& json) {
    require_layout(json);
    const auto size = [&](const char* key, std::int64_t most) {
      const auto value = json.at(key).get<std::int64_t>();
      if (value < 1 || value > most) throw InputError("its {} is {}; get it again", key, value);
      return static_cast<std::uint32_t>(value);
    };
    BertConfig config{
        .shape = {size("hidden_size", 1 << 13), size("num_attention_heads", 1 << 13),
                  size("intermediate_size", 1 << 15), size("num_hidden_layers", 1 << 8),
                  json.value("layer_norm_eps", 1e-12F), size("vocab_size", 1 << 24)},
        .positions = size("max_position_embeddings", 1 << 16),
        .token_types = json.value("type_vocab_size", 2),
        .padding = json.at("model_type") == "bert" ? -1 : json.value("pad_token_id", 1)};
    if (config.shape.width % config.shape.heads != 0 || config.padding < -1 ||
        config.longest_text() < 3 || config.token_types < 1)
      throw InputError("its sizes do not fit each other; get it again");
    if (json.contains("kan_dist")) {
      config.usual_layer = json["kan_dist"].at("layer").get<std::uint8_t>();
      config.usual_prefix = json["kan_dist"].at("prefix").get<std::string>();
    }
    return config;
  });
}

BertWeights::BertWeights(const Path& file, const BertConfig& config, const Path& update)
    : file_(file), config_(config) {
  if (!update.empty()) update_.emplace(update);
  for (const char* prefix : {"bert.", "roberta."}) {
    if (file_.contains(prefix + std::string(words_name))) prefix_ = prefix;
  }
  const auto width = static_cast<std::int64_t>(config.shape.width);
  words_ = prefix_ + std::string(words_name);
  file_.require(words_, words_shape());
  positions_ =
      file_.read(prefix_ + "embeddings.position_embeddings.weight", {config.positions, width});
  const Array<float> types =
      file_.read(prefix_ + "embeddings.token_type_embeddings.weight", {config.token_types, width});
  for (std::size_t i = 0; i < positions_.values.size(); ++i)
    positions_.values[i] += types.values[i % width];
}

LayerWeights BertWeights::layer(std::size_t index) const {
  const std::string name = fmt::format("encoder.layer.{}.", index);
  const std::size_t width = config_.shape.width;
  const std::size_t inner = config_.shape.inner;
  Affine joined = dense(name + "attention.self.query", width, width);
  joined.weight.values.reserve(3 * width * width);
  for (const char* part : {"attention.self.key", "attention.self.value"}) {
    const auto [weight, bias] = dense(name + part, width, width);
    joined.weight.shape[0] += weight.shape[0];
    joined.weight.values.insert(joined.weight.values.end(), weight.values.begin(),
                                weight.values.end());
    joined.bias.insert(joined.bias.end(), bias.begin(), bias.end());
  }
  LayerWeights layer{.attention_in = std::move(joined),
                     .attention_out = dense(name + "attention.output.dense", width, width),
                     .attention_norm = norm(name + "attention.output"),
                     .expand = dense(name + "intermediate.dense", inner, width),
                     .contract = dense(name + "output.dense", width, inner),
                     .output_norm = norm(name + "output")};
  if (update_) update_->apply(index, layer);
  return layer;
}

void BertWeights::write_with(std::vector<LayerWeights> layers, const Path& target) const {
  std::map<std::string, std::vector<float>> changes;
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const std::string layer = fmt::format("{}encoder.layer.{}.", prefix_, index);
    const auto put = [&](const std::string& name, Affine affine) {
      const bool first_names = file_.contains(layer + name + ".gamma");
      changes[layer + name + (first_names ? ".gamma" : ".weight")] =
          std::move(affine.weight.values);
      changes[layer + name + (first_names ? ".beta" : ".bias")] = std::move(affine.bias);
    };
    LayerWeights& own = layers[index];
    for (std::ptrdiff_t part = 0; const char* name : {"query", "key", "value"}) {
      const auto third = [&](const std::vector<float>& all) {
        return std::vector(all.begin() + part * std::ssize(all) / 3,
                           all.begin() + (part + 1) * std::ssize(all) / 3);
      };
      put(std::string("attention.self.") + name,
          {{{}, third(own.attention_in.weight.values)}, third(own.attention_in.bias)});
      ++part;
    }
    put("attention.output.dense", std::move(own.attention_out));
    put("attention.output.LayerNorm", std::move(own.attention_norm));
    put("intermediate.dense", std::move(own.expand));
    put("output.dense", std::move(own.contract));
    put("output.LayerNorm", std::move(own.output_norm));
  }
  file_.write_changed(changes, target);
}

std::vector<std::int32_t> BertWeights::positions_of(TokenIds text) const {
  std::vector<std::int32_t> positions;
  for (std::int32_t last = config_.padding; const std::int32_t id : text) {
    if (id < 0 || id >= config_.shape.vocabulary)
      throw InputError("the encoder's tokeniser has more tokens than its weights; get both again");
    positions.push_back(id == config_.padding ? config_.padding : ++last);
  }
  return positions;
}

Affine BertWeights::dense(const std::string& name, std::size_t outputs, std::size_t inputs) const {
  const auto rows = static_cast<std::int64_t>(outputs);
  return {file_.read(prefix_ + name + ".weight", {rows, static_cast<std::int64_t>(inputs)}),
          file_.read(prefix_ + name + ".bias", {rows}).values};
}

Affine BertWeights::norm(const std::string& owner) const {
  const std::string name = prefix_ + owner + ".LayerNorm.";
  const Shape shape{static_cast<std::int64_t>(config_.shape.width)};
  const bool first_names = file_.contains(name + "gamma");  // as Google's own models have them
  return {file_.read(name + (first_names ? "gamma" : "weight"), shape),
          file_.read(name + (first_names ? "beta" : "bias"), shape).values};
}

}  // namespace kan
