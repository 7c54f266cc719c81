#include "encoder/tokenizers/tokenizer_files.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "encoder/json_file.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(
      "{} is not supported; give `data.encoder` a model with BERT's WordPiece or XLM-RoBERTa's "
      "SentencePiece",
      what);
}

Json optional_json(const Path& file) {
  if (!exists(file)) return Json::object();
  return read_json_file(file, [](const Json& json) { return Json(json.get<Json::object_t>()); });
}

/// What the files beside the tokeniser's own say of it.
struct Companions {
  /// Without these files, a tokeniser does as its own says.
  Companions() = default;

  explicit Companions(const Path& folder)
      : settings(optional_json(folder / "tokenizer_config.json")),
        added(optional_json(folder / "added_tokens.json")),
        lowers_text(optional_json(folder / "sentence_bert_config.json")["do_lower_case"] == true),
        are_read(true) {
    Json name = settings.value("tokenizer_class", Json());
    if (!name.is_string()) name = optional_json(folder / "config.json")["tokenizer_class"];
    std::string family = name.is_string() ? name.get<std::string>() : "";
    if (family.ends_with("Fast")) family.resize(family.size() - 4);
    constexpr std::array berts{"", "BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer",
                               "MPNetTokenizer"};
    constexpr std::array others{"PreTrainedTokenizer", "TokenizersBackend", "XLMRobertaTokenizer"};
    is_of_bert = std::ranges::count(berts, family) > 0;
    if (!is_of_bert && std::ranges::count(others, family) == 0)
      refuse("the tokeniser " + quote(family));
  }

  Json settings = Json::object();
  Json added = Json::object();
  bool lowers_text = false;  ///< sentence-transformers does, before it tokenises
  bool are_read = false;
  bool is_of_bert = false;  ///< then `settings` overrule tokenizer.json, as in transformers
};

/// `normaliser` is that of tokenizer.json, which spells the same three choices in its own way.
WordPieceModel normalisation(const Json& normaliser, const Companions& companions) {
  const auto choice = [&](const char* own, const char* setting, const Json& usual) {
    const Json stored = normaliser.value(own, usual);
    return companions.is_of_bert ? companions.settings.value(setting, stored) : stored;
  };
  WordPieceModel model{
      .lower_case = choice("lowercase", "do_lower_case", true),
      .split_ideographs = choice("handle_chinese_chars", "tokenize_chinese_chars", true)};
  const Json strip = choice("strip_accents", "strip_accents", Json());
  model.strip_accents = strip.is_null() ? model.lower_case : strip.get<bool>();
  model.lower_case = model.lower_case || companions.lowers_text;
  return model;
}

/// The special tokens of some files are marked as normalised, which for them changes nothing that
/// matters.
void add_token(const Json& token, std::int32_t id, const Companions& companions,
               PretrainedTokenizer& tokenizer) {
  const bool is_word = companions.are_read && !token.value("special", false);
  tokenizer.added[token.at("content")] = {id, is_word && token.value("normalized", true),
                                          is_word && token.value("single_word", false)};
  tokenizer.added.erase("");
}

void read_word_piece(const Json& json, const Companions& companions,
                     PretrainedTokenizer& tokenizer) {
  const Json& normaliser = json.at("normalizer");
  const Json& stored = json.at("model");
  if (!normaliser.is_object() || normaliser.at("type") != "BertNormalizer" ||
      json.at("pre_tokenizer").at("type") != "BertPreTokenizer" ||
      stored.value("continuing_subword_prefix", "##") != "##")
    refuse("this variant of WordPiece");
  WordPieceModel model = normalisation(normaliser, companions);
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

PretrainedTokenizer from_json(const Json& json, const Companions& companions) {
  PretrainedTokenizer tokenizer;
  // The oldest files do not name their type.
  const Json& model = json.at("model");
  const char* const without_merges = model.contains("unk_id") ? "Unigram" : "WordPiece";
  const std::string type = model.value("type", model.contains("merges") ? "BPE" : without_merges);
  if (type != "WordPiece" && type != "Unigram") refuse("the tokeniser " + quote(type));
  if (type == "Unigram" && companions.lowers_text) refuse("lowering the case before SentencePiece");
  type == "Unigram" ? read_unigram(json, tokenizer) : read_word_piece(json, companions, tokenizer);
  for (const Json& token : json.at("added_tokens"))
    add_token(token, token.at("id"), companions, tokenizer);
  tokenizer.first = end_token(json.at("post_processor"), true);
  tokenizer.last = end_token(json.at("post_processor"), false);
  return tokenizer;
}

PretrainedTokenizer from_vocabulary(const Path& file, Companions companions) {
  if (!companions.are_read)
    companions.settings = optional_json(file.parent_path() / "tokenizer_config.json");
  companions.is_of_bert = true;
  WordPieceModel model = normalisation(Json::object(), companions);
  const std::string text = read_file(file);
  for (std::int32_t id = 0; const std::string_view line : split(text, '\n'))
    model.ids[std::string(trim(line))] = id++;
  PretrainedTokenizer tokenizer;
  for (const char* name : {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"}) {
    if (!model.ids.contains(name)) throw InputError("{} lacks {}; get it again", show(file), name);
    tokenizer.added[name] = {model.ids[name]};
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
            .added = {{"<s>", {0}}, {"<pad>", {1}}, {"</s>", {2}}, {"<unk>", {3}}},
            .first = 0,
            .last = 2,
            .unknown = 3};
  } catch (const InputError& error) {
    throw InputError("{}: {}", show(file), error.what());
  }
}

/// What `normaliser` removes, if there is one, does not part two words.
bool touches_a_word(std::string_view text, std::size_t begin, std::size_t end,
                    const Subwords* normaliser) {
  const auto judge = [&](std::string_view character) -> std::optional<bool> {
    const CodePoint code = take_character(character);
    if (normaliser != nullptr && normaliser->drops(code)) return std::nullopt;
    return is_word_character(code);
  };
  std::optional<bool> before;
  while (!before && begin > 0) {
    const std::size_t stop = begin--;
    while (begin > 0 && (text[begin] & 0xc0) == 0x80) --begin;
    before = judge(text.substr(begin, stop - begin));
  }
  std::optional<bool> after;
  for (std::string_view rest = text.substr(end); !after && !rest.empty();) {
    const std::string_view from = rest;
    take_character(rest);
    after = judge(from.substr(0, from.size() - rest.size()));
  }
  return before.value_or(false) || after.value_or(false);
}

/// Without tokenizer.json, the added tokens are listed elsewhere.
void add_listed_tokens(const Companions& companions, PretrainedTokenizer& tokenizer) {
  for (const auto& [content, id] : companions.added.items()) {
    if (!tokenizer.added.contains(content))
      add_token({{"content", content}}, id, companions, tokenizer);
  }
  const Json listed = companions.settings.value("added_tokens_decoder", Json::object());
  for (const auto& [id, token] : listed.items())
    add_token(token, parse_number<std::int32_t>(id).value_or(-1), companions, tokenizer);
}

}  // namespace

PretrainedTokenizer PretrainedTokenizer::load(const Path& folder, bool main_file_only) {
  const Companions companions = main_file_only ? Companions() : Companions(folder);
  if (const Path file = folder / "tokenizer.json"; exists(file))
    return read_json_file(file, [&](const Json& json) { return from_json(json, companions); });
  const bool has_vocabulary = exists(folder / "vocab.txt");
  if (!has_vocabulary && !exists(folder / "sentencepiece.bpe.model"))
    throw InputError("{} has no tokenizer.json; save the model's tokeniser there too",
                     show(folder));
  if (!has_vocabulary && companions.lowers_text) refuse("lowering the case before SentencePiece");
  try {
    PretrainedTokenizer tokenizer = has_vocabulary
                                        ? from_vocabulary(folder / "vocab.txt", companions)
                                        : from_sentence_piece(folder / "sentencepiece.bpe.model");
    add_listed_tokens(companions, tokenizer);
    return tokenizer;
  } catch (const Json::exception&) {
    throw InputError("{} is damaged; get it again", show(folder / "tokenizer_config.json"));
  }
}

std::vector<Piece> PretrainedTokenizer::split(std::string_view text) const {
  std::vector<Piece> pieces;
  std::uint32_t start = 0;
  const auto split_up_to = [&](std::uint32_t end) {
    for (const Piece& piece : subwords->split(text.substr(start, end - start)))
      pieces.push_back({piece.id, start + piece.begin, start + piece.end});
  };
  for (std::uint32_t at = 0; at < text.size(); ++at) {
    Piece longest;
    for (const auto& [content, token] : added) {
      const std::string_view rest = text.substr(at);
      const std::size_t as_typed = rest.starts_with(content) ? content.size() : 0;
      const std::size_t bytes = token.is_normalised ? subwords->match(rest, content) : as_typed;
      const auto end = static_cast<std::uint32_t>(at + bytes);
      if (bytes == 0 || end <= longest.end) continue;
      const Subwords* const normaliser = token.is_normalised ? subwords.get() : nullptr;
      if (!token.is_whole_word || !touches_a_word(text, at, end, normaliser))
        longest = {token.id, at, end};
    }
    if (longest.end == 0) continue;
    split_up_to(at);
    start = pieces.emplace_back(longest).end;
    at = start - 1;
  }
  split_up_to(text.size());
  return pieces;
}

}  // namespace kan
