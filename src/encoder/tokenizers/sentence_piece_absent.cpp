#include "base/error.hpp"
#include "encoder/tokenizers/subwords.hpp"

namespace kan {

std::unique_ptr<Subwords> load_sentence_piece(std::string_view /*file*/) {
  throw InputError("it needs SentencePiece; build with -DKAN_SENTENCEPIECE=ON");
}

std::unique_ptr<Subwords> make_sentence_piece(const UnigramModel& /*model*/) {
  return load_sentence_piece("");
}

}  // namespace kan
