#include "clients/aspects/finder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "encoder/focus.hpp"
#include "model/migrations.hpp"
#include "model/scores.hpp"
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

bool has_letter(std::string_view text) {
  while (!text.empty()) {
    const CodePoint code = take_character(text);
    if (code >= 0x3040 && code < 0xa000) return true;
    if (is_word_character(code) && (code < '0' || code > '9')) return true;
  }
  return false;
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

/// The list's aspects, the longest first, take the place of any that they overlap.
void apply_list(const aspects::AspectList& list, std::string_view sentence,
                const SentenceWords& words, std::vector<LikelySpan>& spans) {
  const auto key_of = [&](const LikelySpan& span) {
    return aspect_key(place_of(span, words).of(sentence));
  };
  for (std::size_t first = 0; first < words.size() && !list.added.empty(); ++first) {
    LikelySpan listed{first, std::min(words.size(), first + list.most_words), 1};
    while (listed.end > first && !list.added.contains(key_of(listed))) --listed.end;
    if (listed.end == first || words.places[first].of(sentence) == "-") continue;
    if (words.places[listed.end - 1].of(sentence) == "-") listed.end -= 1;
    std::erase_if(spans, [&](auto& span) { return span.first < listed.end && first < span.end; });
    spans.push_back(listed);
    first = listed.end - 1;
  }
  std::erase_if(spans, [&](auto& span) { return list.struck.contains(key_of(span)); });
  std::ranges::sort(spans, {}, &LikelySpan::first);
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
      "it; use "
      "the model starter, or make heads with kan_dist aspects learn and give `data.aspect_heads`",
      files_.heads.empty() ? "the ready" : show(files_.heads) + "'s", printable(made_for_));
}

std::vector<std::vector<Mention>> AspectFinder::find(std::span<const std::string> texts,
                                                     const analytic::Head* task,
                                                     bool with_doubtful) const {
  const TextRules rules = heads()->text;
  struct Sentence {
    std::size_t text;
    Stretch place;
    std::vector<Piece> pieces;
    std::vector<Mention> mentions;
  };
  std::vector<Sentence> sentences;
  std::vector<std::vector<std::int32_t>> tokens;
  for (std::size_t text = 0; text < texts.size(); ++text) {
    for (const Stretch& place : sentences_to_judge(texts[text])) {
      if (!has_letter(place.of(texts[text]))) continue;
      Sentence sentence{text, place};
      EncodedText encoded =
          encoder_.pretrained().tokenise(place.of(texts[text]), &sentence.pieces, rules.handling);
      if (rules.refuses_foreign && !encoded.language.empty()) continue;
      sentences.push_back(std::move(sentence));
      tokens.push_back(std::move(encoded.tokens));
    }
  }
  encoder_.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none,
                         [&](std::size_t i, std::span<const float> states) {
                           auto& [text, place, pieces, mentions] = sentences[i];
                           mentions = find_in({place.of(texts[text]), pieces, states}, task,
                                              with_doubtful);
                         });
  std::vector<std::vector<Mention>> found(texts.size());
  for (auto& [text, place, pieces, mentions] : sentences) {
    for (Mention& mention : mentions) {
      mention.sentence = place;
      mention.place = {place.begin + mention.place.begin, place.begin + mention.place.end};
      found[text].push_back(std::move(mention));
    }
  }
  for (std::size_t text = 0; text < texts.size(); ++text)
    count_in_code_points(found[text], texts[text]);
  return found;
}

std::vector<Mention> AspectFinder::find_in(const aspects::EncodedSentence& encoded,
                                           const analytic::Head* task, bool with_doubtful) const {
  const aspects::Marker& marker = *heads()->marker;
  const std::string_view sentence = encoded.text;
  const std::span<const Piece> pieces = encoded.pieces;
  const SentenceWords& words = encoded.words;
  auto [spans, judge] = marker.mark(encoded);
  join_at_hyphens(sentence, words, spans);
  const auto is_sure = [&](const LikelySpan& span) {
    return span.probability >= marker.sure_from(place_of(span, words).of(sentence));
  };
  if (!with_doubtful) std::erase_if(spans, std::not_fn(is_sure));
  apply_list(list_, sentence, words, spans);

  std::vector<Mention> mentions;
  for (const LikelySpan& span : spans) {
    const Stretch place = place_of(span, words);
    if (!has_letter(place.of(sentence))) continue;
    const std::vector<float> logits =
        task == nullptr
            ? judge({&place, 1})
            : task->logits(focused_vector(encoded.states, focus_on({&place, 1}, sentence, pieces)));
    Mention& mention = mentions.emplace_back(Mention{.text = std::string(place.of(sentence)),
                                                     .place = place,
                                                     .confidence = span.probability,
                                                     .is_sure = is_sure(span),
                                                     .label = best_class(logits),
                                                     .probabilities = probabilities(logits, 1)});
    mention.is_in_vocabulary = std::ranges::count_if(pieces, [&](const Piece& piece) {
                                 return piece.begin < place.end && piece.end > place.begin;
                               }) == static_cast<std::ptrdiff_t>(span.end - span.first);
    if (const auto listed = list_.added.find(aspect_key(mention.text)); listed != list_.added.end())
      mention.listed_as = listed->second;
    if (!with_doubtful || !mention.is_sure) continue;
    const std::size_t width = words.vector(0).size();
    mention.meaning = focused_vector(
        std::span(words.vectors).subspan(span.first * width, (span.end - span.first) * width),
        std::vector<float>(span.end - span.first, 1));
  }
  return mentions;
}

}  // namespace kan
