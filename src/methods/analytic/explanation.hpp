#pragma once

#include <string>

#include "methods/analytic/head.hpp"
#include "text/subwords.hpp"

namespace kan::analytic {

struct WordShare {
  std::string text;
  std::size_t start = 0;  ///< in code points
  std::size_t end = 0;
  double weight = 0;
};

/// The weights and the base add up to the log odds of the label given against the runner-up.
struct Explanation {
  std::vector<WordShare> words;
  double base = 0;
  int runner_up = 0;
};

/// `states` are the pieces', and their mean had that `length` before it gave the `logits`.
Explanation explain(const Head& head, std::span<const float> logits, std::string_view text,
                    std::span<const Piece> pieces, std::span<const float> states, double length);

}  // namespace kan::analytic
