#include "encoder/corpus.hpp"
#include "encoder/focus.hpp"

namespace kan {

Tokenise tokeniser_for(const Pretrained& pretrained, bool of_aspects, TextHandling handling) {
  return [&pretrained, of_aspects, handling](const Review& review) {
    return of_aspects ? tokenise_about(pretrained, review.aspect, review.text, handling)
                      : pretrained.tokenise(review.text, nullptr, handling);
  };
}

Corpus corpus_for(std::shared_ptr<const Pretrained> pretrained, bool drop_leaked) {
  Corpus corpus{.vectors_fingerprint = pretrained->fingerprint(),
                .options = {.drop_leaked = drop_leaked, .drop_repeats = true}};
  corpus.pretrained = std::move(pretrained);
  return corpus;
}

}  // namespace kan
