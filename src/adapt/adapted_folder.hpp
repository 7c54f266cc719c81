#pragma once

#include "encoder/pretrained.hpp"

/// The Hugging Face folder that adapting writes.
namespace kan {

struct Adaptation {
  std::vector<LayerWeights> layers;
  State low_rank;    ///< what learned, unless that was the matrices themselves
  std::string goal;  ///< a hash of all that decided them
  std::string card;  ///< in Markdown
};

/// `folder` must be empty.
void write_adapted(const Pretrained& base, Adaptation adaptation, const Path& folder);

/// Empty for a folder that adapting did not write.
std::string goal_of_adapted(const Path& folder);

}  // namespace kan
