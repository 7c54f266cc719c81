#include "clients/aspects/finder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "encoder/focus.hpp"
#include "encoder/words.hpp"
#include "model/migrations.hpp"
#include "model/starter.hpp"
#include "text/language.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

using aspects::LikelySpan;
using aspects::SentenceWords;

Stretch place_of(const LikelySpan& span, const SentenceWords& words) {
  return {words.places[span.first].begin, words.places[span.end - 1].end};
}

/// Widens a span that has only a part of a word such as Wi-Fi.
void join_at_hyphens(std::string_view sentence, const SentenceWords& words,
                     std::vector<LikelySpan>& spans) {
  const auto& places = words.places;
  const auto joins = [&](std::size_t word) {
    return word > 0 && word + 1 < places.size() && places[word].of(sentence) == "-" &&
           places[word - 1].end + 1 == places[word + 1].begin;
  };
  std::vector<LikelySpan> joined;
  for (LikelySpan span : spans) {
    while (joins(span.first) || (span.first > 0 && joins(span.first - 1))) span.first -= 1;
    while (joins(span.end) || joins(span.end - 1)) span.end += 1;
    if (joined.empty() || joined.back().end <= span.first) {
      joined.push_back(span);
    } else {
      joined.back() = {joined.back().first, span.end,
                       std::max(joined.back().probability, span.probability)};
    }
  }
  spans = std::move(joined);
}

}  // namespace

void count_in_code_points(std::vector<Mention>& mentions, std::string_view text) {
  CodePointCounter counter(text);
  for (Mention& mention : mentions) {
    mention.start = counter.before(mention.place.begin);
    mention.end = counter.before(mention.place.end);
  }
}

AspectFinder::AspectFinder(const SentenceEncoder& encoder, AspectFiles files)
    : encoder_(encoder), files_(std::move(files)) {
  if (!files_.list.empty()) list_ = aspects::AspectList::read(files_.list);
  if (!files_.heads.empty()) require_heads();
}

const aspects::Heads* AspectFinder::heads() const {
  std::call_once(loaded_, [&] {
    auto found =
        aspects::Heads::load(files_.heads.empty() ? starter_file("aspects.h5") : files_.heads);
    made_for_ = found.encoder;
    if (matches_fingerprint(found.signature, aspects::signature_of(encoder_.pretrained())) &&
        found.width == encoder_.pretrained().width())
      heads_ = std::move(found);
  });
  return heads_ ? &*heads_ : nullptr;
}

void AspectFinder::require_heads() const {
  if (heads() != nullptr) return;
  throw InputError(
      "{} aspect heads are for the encoder {}, and this model has another, or other settings of "
      "it; use a model with that encoder, or make heads for this one with kan_dist aspects learn "
      "and give `data.aspect_heads`",
      files_.heads.empty() ? "the ready" : show(files_.heads) + "'s", printable(made_for_));
}

std::vector<Stretch> AspectFinder::passages_of(std::string_view text) const {
  // Heads of format 1 learned from single sentences.
  const bool by_sentence = heads() != nullptr && heads()->text.handling == TextHandling::literal;
  return by_sentence ? passages_in(text, 0) : passages_in(text);
}

bool AspectFinder::looks_at(std::string_view passage, const EncodedText& encoded) const {
  return heads() != nullptr && aspects::has_letter(passage) &&
         (!heads()->text.refuses_foreign || encoded.language.empty());
}

aspects::Marks AspectFinder::mark(const aspects::EncodedSentence& passage,
                                  const analytic::Head* task, bool for_any_list) const {
  const aspects::Marker& marker = *heads()->marker;
  aspects::Marking marking = marker.mark(passage);
  const auto judge = [&](const Stretch& place) {
    if (task == nullptr) return marking.judge({&place, 1});
    return task->logits(
        focused_vector(passage.states, focus_on({&place, 1}, passage.text, passage.pieces)));
  };
  aspects::Marks marks;
  for (const auto& [place, first_piece, end_piece] : words_in(passage.text, passage.pieces)) {
    marks.words.push_back({place, end_piece == first_piece + 1});
    if (for_any_list || !list_.added.empty()) marks.words.back().logits = judge(place);
  }
  join_at_hyphens(passage.text, passage.words, marking.spans);
  for (const LikelySpan& span : marking.spans) {
    const Stretch place = place_of(span, passage.words);
    if (span.probability >= marker.sure_from(place.of(passage.text)))
      marks.aspects.push_back({span.first, span.end, span.probability, judge(place)});
  }
  return marks;
}

std::vector<std::vector<Mention>> AspectFinder::find(std::span<const std::string> texts,
                                                     const analytic::Head* task) const {
  struct Passage {
    std::size_t text;
    Stretch place;
    std::vector<Piece> pieces;
    aspects::Marks marks;
  };
  std::vector<Passage> passages;
  std::vector<std::vector<std::int32_t>> tokens;
  for (std::size_t text = 0; text < texts.size(); ++text) {
    for (const Stretch& place : passages_of(texts[text])) {
      Passage passage{text, place};
      EncodedText encoded = encoder_.pretrained().tokenise(place.of(texts[text]), &passage.pieces,
                                                           heads()->text.handling);
      if (!looks_at(place.of(texts[text]), encoded)) continue;
      passages.push_back(std::move(passage));
      tokens.push_back(std::move(encoded.tokens));
    }
  }
  encoder_.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none,
                         [&](std::size_t i, std::span<const float> states) {
                           auto& [text, place, pieces, marks] = passages[i];
                           marks = mark({place.of(texts[text]), pieces, states}, task,
                                        /*for_any_list=*/false);
                         });
  std::vector<std::vector<Mention>> found(texts.size());
  for (const auto& [text, place, pieces, marks] : passages)
    std::ranges::move(mentions_in(texts[text], place, marks, list_),
                      std::back_inserter(found[text]));
  for (std::size_t text = 0; text < texts.size(); ++text)
    count_in_code_points(found[text], texts[text]);
  return found;
}

}  // namespace kan
