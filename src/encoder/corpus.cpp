#include "encoder/corpus.hpp"
#include "encoder/focus.hpp"

namespace kan {

Tokenise tokeniser_for(const Pretrained& pretrained, bool of_aspects) {
  return [&pretrained, of_aspects](const Review& review) {
    return of_aspects ? tokenise_about(pretrained, review.aspect, review.text)
                      : pretrained.tokenise(review.text);
  };
}

Corpus corpus_for(std::shared_ptr<const Pretrained> pretrained, bool drop_leaked) {
  Corpus corpus{.vectors_fingerprint = pretrained->fingerprint(),
                .options = {.drop_leaked = drop_leaked, .drop_repeats = true}};
  corpus.pretrained = std::move(pretrained);
  return corpus;
}

}  // namespace kan
