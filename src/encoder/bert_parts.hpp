#pragma once

#include <fmt/format.h>

#include <array>

#include "kernels/transformer.hpp"

namespace kan {

/// One of the six parts of a layer that have weights.
struct BertPart {
  const char* name;
  Affine LayerWeights::* weights;
  bool is_dense;
};
inline constexpr std::array bert_parts{
    BertPart{"attention_in", &LayerWeights::attention_in, true},
    BertPart{"attention_out", &LayerWeights::attention_out, true},
    BertPart{"attention_norm", &LayerWeights::attention_norm, false},
    BertPart{"expand", &LayerWeights::expand, true},
    BertPart{"contract", &LayerWeights::contract, true},
    BertPart{"output_norm", &LayerWeights::output_norm, false}};

/// Where checkpoints and updates keep a part's tensors. Paths sort as the layers run.
inline std::string path_of(std::size_t layer, const BertPart& part) {
  return fmt::format("layers/{:03}/{}", layer, part.name);
}

}  // namespace kan
