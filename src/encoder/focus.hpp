#pragma once

#include "encoder/pretrained.hpp"
#include "text/passages.hpp"

/// An aspect's vector: the mean of its sentence's states, weighed by their nearness to it.
namespace kan {

/// Each piece's weight. They are equal if there are no `places`.
std::vector<float> focus_on(std::span<const Stretch> places, std::string_view text,
                            std::span<const Piece> pieces);

/// Heads learn from sentences, so of a long text this is the sentence that first names the aspect.
std::string_view passage_about(std::string_view aspect, std::string_view text,
                               TextHandling handling);

/// The tokens of what `text` says about `aspect`, with their focus. Without an aspect that is the
/// whole text, evenly.
EncodedText tokenise_about(const Pretrained& pretrained, std::string_view aspect,
                           std::string_view text, TextHandling handling);

/// At length 1. `states` has a row for each of the weights.
std::vector<float> focused_vector(std::span<const float> states, std::span<const float> focus);

}  // namespace kan
