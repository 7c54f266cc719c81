#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <array>
#include <bit>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "encoder/tokenizers/subwords.hpp"

namespace kan {
namespace {

class SentencePiece final : public Subwords {
 public:
  SentencePiece(std::string_view file, bool shifted)
      : shifted_(shifted), fingerprint_(Hasher().add(file).value()) {
    if (const auto status = processor_.LoadFromSerializedProto(file); !status.ok())
      throw InputError("SentencePiece refuses it: {}", printable(status.ToString()));
  }

  [[nodiscard]] std::vector<Piece> split(std::string_view text) const override {
    // XLM-RoBERTa has <pad> where SentencePiece has nothing, and <unk> after it.
    constexpr std::int32_t shifted_unknown = 3;
    std::vector<Piece> pieces;
    const auto encoded = processor_.EncodeAsImmutableProto(text);
    for (const auto& piece : encoded.pieces()) {
      auto id = static_cast<std::int32_t>(piece.id());
      if (shifted_) id = processor_.IsUnknown(id) ? shifted_unknown : id + 1;
      pieces.push_back({id, piece.begin(), piece.end()});
    }
    return pieces;
  }

  [[nodiscard]] std::uint64_t fingerprint() const override { return fingerprint_; }

 private:
  sentencepiece::SentencePieceProcessor processor_;
  bool shifted_;
  std::uint64_t fingerprint_;
};

// The library loads only its own protocol buffer, and transformers saves only tokenizer.json.

std::string bytes_field(int number, std::string_view bytes) {
  std::string field(1, static_cast<char>(number << 3 | 2));
  std::size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7) field += static_cast<char>(size | 0x80);
  return (field += static_cast<char>(size)) += bytes;
}

std::string piece_message(std::string_view spelling, float score, bool unknown) {
  constexpr char score_tag = 2 << 3 | 5;
  constexpr char type_tag = 3 << 3;
  constexpr char normal_type = 1;
  constexpr char unknown_type = 2;
  const auto bytes = std::bit_cast<std::array<char, sizeof score>>(score);
  return bytes_field(1, spelling) + score_tag + std::string(bytes.begin(), bytes.end()) + type_tag +
         (unknown ? unknown_type : normal_type);
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  if (size < 0) throw InputError("its character map is not base 64");
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::unique_ptr<Subwords> make_sentence_piece(const UnigramModel& model) {
  constexpr int pieces_field = 1;
  constexpr int normaliser_field = 3;
  constexpr int character_map_field = 2;
  std::string file;
  for (std::int32_t id = 0; const auto& [spelling, score] : model.pieces)
    file += bytes_field(pieces_field, piece_message(spelling, score, id++ == model.unknown));
  file += bytes_field(normaliser_field,
                      bytes_field(character_map_field, from_base64(model.character_map)));
  return std::make_unique<SentencePiece>(file, /*shifted=*/false);
}

std::unique_ptr<Subwords> load_sentence_piece(std::string_view file) {
  return std::make_unique<SentencePiece>(file, /*shifted=*/true);
}

}  // namespace kan
