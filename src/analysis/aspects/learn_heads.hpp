#pragma once

#include "data/read_options.hpp"
#include "methods/aspects/heads.hpp"
#include "train/encoding_team.hpp"

namespace kan::aspects {

/// From a folder of products, each with rows of a text, an aspect and its sentiment. Test files
/// teach where aspects stand, but not their sentiment. Throws InputError.
Heads learn_heads(const Path& folder, const ReadOptions& reading,
                  const std::shared_ptr<const Pretrained>& pretrained, EncodingTeam team);

}  // namespace kan::aspects
