#pragma once

#include "clients/aspects/heads.hpp"
#include "encoder/encoding_team.hpp"
#include "tables/read_options.hpp"

namespace kan::aspects {

/// From a folder of products, each with rows of a text, an aspect and its sentiment. Test files
/// teach where aspects stand, but not their sentiment. Throws InputError.
Heads learn_heads(const Path& folder, const ReadOptions& reading,
                  const std::shared_ptr<const Pretrained>& pretrained, EncodingTeam team);

}  // namespace kan::aspects
