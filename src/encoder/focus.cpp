#include "encoder/focus.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "encoder/sentence_encoder.hpp"
#include "text/language.hpp"

// Stored heads depend on every number here. They were chosen on training and dev rows.
namespace kan {
namespace {

/// How far a piece is from the one before. An opinion seldom reaches across a "but".
float step_to(std::string_view piece) {
  const std::string word = ascii_lower(trim(piece));
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"but", "however", "although", "except"})) return 8;
  if (is_among({";", ".", "though", "yet"})) return 6;
  if (is_among({",", "(", ")", "while"})) return 3.5;
  return word == "and" ? 2 : 1;
}

}  // namespace

std::vector<float> focus_on(std::span<const Stretch> places, std::string_view text,
                            std::span<const Piece> pieces) {
  constexpr float reach = 7;
  // The aspect's own tokens say more about what it is than about how it is liked.
  constexpr float own_weight = 0.3F;
  std::vector<float> positions;
  std::vector<float> own;
  float position = 0;
  for (const Piece& piece : pieces) {
    positions.push_back(position += step_to(text.substr(piece.begin, piece.end - piece.begin)));
    if (std::ranges::any_of(
            places, [&](auto place) { return piece.begin < place.end && piece.end > place.begin; }))
      own.push_back(position);
  }
  std::vector<float> focus(pieces.size(), 1);
  for (std::size_t i = 0; i < focus.size() && !own.empty(); ++i) {
    float distance = position;
    for (const float other : own) distance = std::min(distance, std::abs(other - positions[i]));
    focus[i] = distance == 0 ? own_weight : std::exp(-distance / reach);
  }
  return focus;
}

std::string_view passage_about(std::string_view aspect, std::string_view text,
                               TextHandling handling) {
  constexpr std::size_t short_enough = 400;
  if (handling == TextHandling::spelled_out) text = translation_in(text).of(text);
  const std::vector<Stretch> places =
      text.size() > short_enough ? places_of(aspect, text) : std::vector<Stretch>();
  if (places.empty()) return text;
  for (const Stretch& sentence : sentences_in(text)) {
    if (sentence.end > places[0].begin) return sentence.of(text);
  }
  return text;
}

EncodedText tokenise_about(const Pretrained& pretrained, std::string_view aspect,
                           std::string_view text, TextHandling handling) {
  const std::string_view passage = passage_about(aspect, text, handling);
  std::vector<Piece> pieces;
  EncodedText encoded = pretrained.tokenise(passage, &pieces, handling);
  encoded.focus = focus_on(places_of(aspect, passage), passage, pieces);
  encoded.identity ^= Hasher().add(aspect_key(aspect)).value();
  return encoded;
}

std::vector<float> focused_vector(std::span<const float> states, std::span<const float> focus) {
  std::vector<float> vector(states.size() / focus.size());
  for (std::size_t token = 0; token < focus.size(); ++token) {
    for (std::size_t i = 0; i < vector.size(); ++i)
      vector[i] += focus[token] * states[token * vector.size() + i];
  }
  scale_to_unit(vector, vector);
  return vector;
}

}  // namespace kan
