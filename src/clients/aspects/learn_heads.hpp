#pragma once

#include "clients/aspects/heads.hpp"
#include "encoder/sentence_encoder.hpp"
#include "tables/read_options.hpp"

namespace kan::aspects {

/// The contents of a file of heads, from a folder of products, each with rows of a text, an aspect
/// and its sentiment. A blank aspect marks nothing. Test files teach where aspects stand, but not
/// their sentiment. Throws InputError.
State learn_heads(const Path& folder, const ReadOptions& reading,
                  const std::shared_ptr<const Pretrained>& pretrained,
                  const EncoderBackend& backend);

}  // namespace kan::aspects
