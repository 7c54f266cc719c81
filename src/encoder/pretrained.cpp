#include "encoder/pretrained.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "encoder/encoder_name.hpp"
#include "encoder/json_file.hpp"
#include "encoder/known_encoders.hpp"
#include "encoder/tokenizers/untokenise.hpp"
#include "text/emoji.hpp"
#include "text/language.hpp"

namespace kan {
namespace {

/// The prompt that sentence-transformers would put first or, since E5's files do not say, its
/// prefix.
std::string usual_prefix(const EncoderFolder& folder, std::string_view fingerprint) {
  for (const KnownEncoder& known : known_encoders) {
    if (fingerprint.starts_with(known.fingerprint)) return std::string(known.prefix);
  }
  if (const Path file = folder.path / "config_sentence_transformers.json"; exists(file)) {
    std::string prompt = read_json_file(file, [](const nlohmann::json& json) {
      const nlohmann::json name = json.value("default_prompt_name", nlohmann::json());
      return name.is_null() ? ""
                            : json.at("prompts").at(name.get<std::string>()).get<std::string>();
    });
    if (!prompt.empty()) return prompt;
  }
  const bool is_e5 = folder.place.starts_with("intfloat/e5-") ||
                     folder.place.starts_with("intfloat/multilingual-e5-");
  return is_e5 ? "query: " : "";
}

}  // namespace

Pretrained::Pretrained(const WantedEncoder& wanted, EncoderOptions options)
    : folder_(find_encoder(wanted)),
      options_(std::move(options)),
      weights_(folder_.path / "model.safetensors", settle_options(wanted.all_layers),
               folder_.update),
      tokenizer_(PretrainedTokenizer::load(folder_.path, wanted.main_file_only)),
      opening_{{tokenizer_.first}},
      fingerprint_(find_fingerprint()) {
  if (options_.prefix == "auto") options_.prefix = usual_prefix(folder_, fingerprint_);
  for (const Piece& piece : tokenizer_.split(options_.prefix)) opening_.push_back({piece.id});
  if (std::ssize(opening_) + 1 >= options_.max_tokens)
    throw InputError("encoder.prefix leaves no room for a review; raise encoder.max_tokens");
}

BertConfig Pretrained::settle_options(bool all_layers) {
  BertConfig config = BertConfig::read(folder_.path / "config.json");
  const auto layers = static_cast<int>(config.shape.layers);
  if (options_.layer == 0) options_.layer = config.usual_layer;
  if (options_.layer == 0) options_.layer = folder_.usual_layer;
  if (options_.prefix == "auto" && config.usual_prefix) options_.prefix = *config.usual_prefix;
  if (options_.layer > layers) {
    throw TooFewLayers("{} has {}, and encoder.layer is {}; lower it", printable(place()),
                       count_of(layers, "layer"), options_.layer);
  }
  if (options_.layer == 0) options_.layer = layers - layers / 6;
  options_.max_tokens = std::min(options_.max_tokens, config.longest_text());
  config.shape.layers = all_layers ? layers : options_.layer;
  config.shape.layers_above = config.shape.layers - options_.layer;
  return config;
}

std::string Pretrained::find_fingerprint() const {
  Hasher hasher;
  hasher.add(weights_.fingerprint());
  for (const Piece& piece : tokenizer_.split("A very good thing, or a bad one? It cost 25 pounds."))
    hasher.add_values(std::array{piece.id});

  Hasher rest;
  const BertConfig& config = weights_.config();
  rest.add(fmt::format("{} {} {} {} {} {} {} {}", config.shape.width, config.shape.heads,
                       config.shape.inner, config.shape.epsilon, config.shape.vocabulary,
                       config.positions, config.token_types, config.padding));
  rest.add(fmt::format("{} {} {} {}", tokenizer_.subwords->fingerprint(), tokenizer_.first,
                       tokenizer_.last, tokenizer_.unknown));
  for (const auto& [content, token] : tokenizer_.added) {
    rest.add(content).add_values(std::array{token.id});
    if (token.is_normalised || token.is_whole_word)
      rest.add_values(std::array{token.is_normalised, token.is_whole_word});
  }
  const std::optional<LowRankUpdate>& update = weights_.update();
  if (update && update->base() != hasher.hex()) {
    const auto* const known =
        std::ranges::find(known_encoders, update->base(), &KnownEncoder::fingerprint);
    throw InputError(
        "{} is an update of another encoder than {}; in `data.encoder`, put {} before the plus "
        "sign",
        show(folder_.update), printable(EncoderName::parse(place()).base),
        known == known_encoders.end() ? "the encoder that was adapted" : known->word);
  }
  return hasher.hex() + (update ? "+" + update->fingerprint() : "") + "-" + rest.hex();
}

SpelledSettings Pretrained::settings() const {
  Settings settled(options_of<EncoderOptions>());
  settled.set("encoder.layer", std::to_string(options_.layer), place());
  settled.set("encoder.max_tokens", std::to_string(options_.max_tokens), place());
  settled.set("encoder.prefix", options_.prefix, place());
  return settled.spelled();
}

std::string Pretrained::language_of_plain(std::string_view text) const {
  // Encoders of one language have about 30,000 tokens, and multilingual ones over 100,000.
  constexpr std::int64_t many_languages = 100'000;
  if (weights_.shape().vocabulary >= many_languages) return "";
  return foreign_language(text, [&](std::string_view word) {
    const std::vector<Piece> pieces = tokenizer_.split(word);
    return pieces.size() == 1 && !is_unknown(pieces[0]);
  });
}

std::string Pretrained::foreign_language_of(std::string_view text) const {
  const std::string plain = untokenise(text).text;
  return language_of_plain(translation_in(plain).of(plain));
}

std::vector<Piece> Pretrained::split_naming_emoji(std::string_view text, Stretch part) const {
  std::vector<Piece> pieces;
  auto start = static_cast<std::uint32_t>(part.begin);
  const auto split_up_to = [&](std::size_t end) {
    for (const Piece& piece : tokenizer_.split(text.substr(start, end - start)))
      pieces.push_back({piece.id, start + piece.begin, start + piece.end});
  };
  const auto lacks = [&](std::string_view character) {
    return std::ranges::count(tokenizer_.split(character), tokenizer_.unknown, &Piece::id) > 0;
  };
  for (std::uint32_t at = start; at < part.end;) {
    const std::optional<Picture> picture = picture_at_start(Stretch{at, part.end}.of(text));
    const auto end = static_cast<std::uint32_t>(at + (picture ? picture->bytes : 1));
    if (picture && lacks(picture->character)) {
      split_up_to(at);
      for (const Piece& piece :
           tokenizer_.split(picture->name.empty() ? picture->character : picture->name))
        pieces.push_back({piece.id, at, end});
      start = end;
    }
    at = end;
  }
  split_up_to(part.end);
  return pieces;
}

EncodedText Pretrained::tokenise(std::string_view text, std::vector<Piece>* pieces,
                                 TextHandling handling) const {
  const auto [plain, origins] = untokenise(text);
  std::vector<Piece> found = tokenizer_.split(plain);
  Hasher identity;
  for (const Piece& piece : found) {
    identity.add_values(std::array{piece.id});
    // Two unknown words are one token to the encoder, but they are not the same review.
    if (is_unknown(piece))
      identity.add(std::string_view(plain).substr(piece.begin, piece.end - piece.begin));
  }
  const auto unknown = [&] {
    return static_cast<int>(std::ranges::count(found, tokenizer_.unknown, &Piece::id));
  };
  Stretch part{0, plain.size()};
  if (handling == TextHandling::spelled_out) {
    part = translation_in(plain);
    if (part.begin > 0 || unknown() > 0) found = split_naming_emoji(plain, part);
  }
  EncodedText encoded{.identity = identity.value(),
                      .length = static_cast<int>(opening_.size() + found.size() + 1),
                      .unknown = unknown(),
                      .language = language_of_plain(part.of(plain))};
  for (Piece& piece : found) piece = {piece.id, origins.at(piece.begin), origins.at(piece.end)};
  if (const int room = options_.max_tokens - static_cast<int>(opening_.size()) - 1;
      std::ssize(found) > room)
    found.erase(found.begin() + (room - room / 2), found.end() - room / 2);
  found.insert(found.begin(), opening_.begin(), opening_.end());
  found.push_back({tokenizer_.last});
  for (const Piece& piece : found) encoded.tokens.push_back(piece.id);
  if (pieces != nullptr) *pieces = std::move(found);
  return encoded;
}

}  // namespace kan
