#pragma once

#include <span>
#include <string_view>
#include "clients/head.hpp"
#include "encoder/sentence_encoder.hpp"
#include "model/answer.hpp"

namespace kan::analytic {

/// Leaves out each word in turn. The head gave these `logits` to the text's `pieces`, and only its
/// `classes` are to choose from.
Explanation explain(const SentenceEncoder& encoder, const Head& head, std::span<const float> logits,
                    std::vector<int> classes, std::string_view text, std::span<const Piece> pieces);

}  // namespace kan::analytic
