#pragma once

#include "base/settings.hpp"

namespace kan {

/// With the weights, these decide what a text's vector is.
struct EncoderOptions : OptionGroup {
  int layer = integer(
      "encoder.layer", 0,
      "the layer whose states are averaged, from 1; 0 for one near the top, such as 10 of 12",
      {0, 256, /*fixed=*/true});
  int max_tokens =
      integer("encoder.max_tokens", 512,
              "most tokens of a review, half from each end; no more than the encoder takes",
              {3, 65'536, /*fixed=*/true});
  std::string prefix =
      text("encoder.prefix", "auto",
           "put before each review; auto is the encoder's own, such as 'query: ' for E5", {},
           {.fixed = true});
};

}  // namespace kan
