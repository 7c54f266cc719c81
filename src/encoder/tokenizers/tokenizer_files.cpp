#include "encoder/tokenizers/tokenizer_files.hpp"

#include "base/text.hpp"
#include "encoder/json_file.hpp"

namespace kan {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(
      "{} is not supported; give `data.encoder` a model with BERT's WordPiece or XLM-RoBERTa's "
      "SentencePiece",
      what);
}

/// tokenizer.json and tokenizer_config.json spell the same three choices in two ways.
WordPieceModel normalisation(const Json& json, const char* lower_case, const char* ideographs) {
  WordPieceModel model{.lower_case = json.value(lower_case, true),
                       .split_ideographs = json.value(ideographs, true)};
  const Json strip = json.value("strip_accents", Json());
  model.strip_accents = strip.is_null() ? model.lower_case : strip.get<bool>();
  return model;
}

void read_word_piece(const Json& json, PretrainedTokenizer& tokenizer) {
  const Json& normaliser = json.at("normalizer");
  const Json& stored = json.at("model");
  if (!normaliser.is_object() || normaliser.at("type") != "BertNormalizer" ||
      json.at("pre_tokenizer").at("type") != "BertPreTokenizer" ||
      stored.value("continuing_subword_prefix", "##") != "##")
    refuse("this variant of WordPiece");
  WordPieceModel model = normalisation(normaliser, "lowercase", "handle_chinese_chars");
  stored.at("vocab").get_to(model.ids);
  tokenizer.unknown = model.unknown =
      stored.at("vocab").at(stored.at("unk_token").get<std::string>()).get<std::int32_t>();
  tokenizer.subwords = make_word_piece(std::move(model));
}

/// SentencePiece itself does what the other steps that XLM-RoBERTa may list do to spaces.
std::string character_map_of(const Json& normaliser) {
  if (normaliser.is_null()) return "";
  const std::string type = normaliser.at("type");
  if (type == "Precompiled") return normaliser.at("precompiled_charsmap");
  if (type == "Strip" ||
      (type == "Replace" && normaliser.at("pattern") == Json{{"Regex", " {2,}"}}))
    return "";
  if (type != "Sequence") refuse("the normaliser " + quote(type));
  std::string map;
  for (const Json& step : normaliser.at("normalizers")) map += character_map_of(step);
  return map;
}

void read_unigram(const Json& json, PretrainedTokenizer& tokenizer) {
  const Json& stored = json.at("model");
  if (stored.value("byte_fallback", false)) refuse("falling back to bytes");
  UnigramModel model{.unknown = stored.at("unk_id"),
                     .character_map = character_map_of(json.at("normalizer"))};
  stored.at("vocab").get_to(model.pieces);
  tokenizer.unknown = model.unknown;
  tokenizer.subwords = make_sentence_piece(model);
}

/// The id of the special token at one end of every text.
std::int32_t end_token(const Json& processor, bool first) {
  if (!processor.is_object()) refuse("a tokeniser that adds no special tokens");
  if (processor.contains("cls")) return processor.at(first ? "cls" : "sep").at(1);
  const Json& layout = processor.at("single");
  if (layout.size() != 3) refuse("this layout of special tokens");
  const std::string name = layout.at(first ? 0 : 2).at("SpecialToken").at("id");
  return processor.at("special_tokens").at(name).at("ids").at(0);
}

PretrainedTokenizer from_json(const Json& json) {
  PretrainedTokenizer tokenizer;
  // The oldest files do not name their type.
  const Json& model = json.at("model");
  const char* const without_merges = model.contains("unk_id") ? "Unigram" : "WordPiece";
  const std::string type = model.value("type", model.contains("merges") ? "BPE" : without_merges);
  if (type != "WordPiece" && type != "Unigram") refuse("the tokeniser " + quote(type));
  type == "Unigram" ? read_unigram(json, tokenizer) : read_word_piece(json, tokenizer);
  for (const Json& token : json.at("added_tokens"))
    tokenizer.special[token.at("content")] = token.at("id");
  tokenizer.special.erase("");
  tokenizer.first = end_token(json.at("post_processor"), true);
  tokenizer.last = end_token(json.at("post_processor"), false);
  return tokenizer;
}

PretrainedTokenizer from_vocabulary(const Path& file, const Path& config) {
  WordPieceModel model;
  if (exists(config)) {
    model = read_json_file(config, [](const Json& json) {
      return normalisation(json, "do_lower_case", "tokenize_chinese_chars");
    });
  }
  const std::string text = read_file(file);
  for (std::int32_t id = 0; const std::string_view line : split(text, '\n'))
    model.ids[std::string(trim(line))] = id++;
  PretrainedTokenizer tokenizer;
  for (const char* name : {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"}) {
    if (!model.ids.contains(name)) throw InputError("{} lacks {}; get it again", show(file), name);
    tokenizer.special[name] = model.ids[name];
  }
  tokenizer.first = model.ids["[CLS]"];
  tokenizer.last = model.ids["[SEP]"];
  tokenizer.unknown = model.unknown = model.ids["[UNK]"];
  tokenizer.subwords = make_word_piece(std::move(model));
  return tokenizer;
}

PretrainedTokenizer from_sentence_piece(const Path& file) {
  const std::string bytes = read_file(file);
  try {
    return {.subwords = load_sentence_piece(bytes),
            .special = {{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}},
            .first = 0,
            .last = 2,
            .unknown = 3};
  } catch (const InputError& error) {
    throw InputError("{}: {}", show(file), error.what());
  }
}

}  // namespace

PretrainedTokenizer PretrainedTokenizer::load(const Path& folder) {
  if (const Path file = folder / "tokenizer.json"; exists(file))
    return read_json_file(file, from_json);
  if (const Path file = folder / "vocab.txt"; exists(file))
    return from_vocabulary(file, folder / "tokenizer_config.json");
  if (const Path file = folder / "sentencepiece.bpe.model"; exists(file))
    return from_sentence_piece(file);
  throw InputError("{} has no tokenizer.json; save the model's tokeniser there too", show(folder));
}

std::vector<Piece> PretrainedTokenizer::split(std::string_view text) const {
  std::vector<Piece> pieces;
  std::uint32_t start = 0;
  const auto split_up_to = [&](std::uint32_t end) {
    for (const Piece& piece : subwords->split(text.substr(start, end - start)))
      pieces.push_back({piece.id, start + piece.begin, start + piece.end});
  };
  for (std::uint32_t at = 0; at < text.size(); ++at) {
    const std::pair<const std::string, std::int32_t>* longest = nullptr;
    for (const auto& token : special) {
      if (text.substr(at).starts_with(token.first)) longest = &token;
    }
    if (longest == nullptr) continue;
    split_up_to(at);
    start = at + longest->first.size();
    pieces.push_back({longest->second, at, start});
    at = start - 1;
  }
  split_up_to(text.size());
  return pieces;
}

}  // namespace kan
