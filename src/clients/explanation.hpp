#pragma once

#include <string>

#include "clients/head.hpp"
#include "encoder/tokenizers/subwords.hpp"
#include "model/answer.hpp"

namespace kan::analytic {

/// `states` are the pieces', and their mean had that `length` before it gave the `logits`.
Explanation explain(const Head& head, std::span<const float> logits, std::string_view text,
                    std::span<const Piece> pieces, std::span<const float> states, double length);

}  // namespace kan::analytic
