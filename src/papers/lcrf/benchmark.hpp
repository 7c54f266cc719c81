#pragma once

#include <array>
#include <map>
#include <string>

#include "comm/comm.hpp"
#include "encoder/sentence_encoder.hpp"
#include "papers/lcrf/extractor.hpp"

namespace kan::aspects {

constexpr std::array systems{"crf", "crf_r", "lcrf", "encoder"};

/// Over occurrences of aspects, whose spans must be exact.
struct SpanScore {
  double precision, recall, f1;
};
/// The last system's only if there is an encoder.
using ProductScores = std::vector<SpanScore>;

/// Holds out each labelled product of `folder` in turn. The others train the CRF and then, with the
/// files of `past` if it is given, are the unlabelled past. Collective; the ranks share the
/// products.
std::map<std::string, ProductScores> benchmark(const Path& folder, const AspectOptions& options,
                                               const Path& past, const SentenceEncoder* encoder,
                                               Comm& world);

}  // namespace kan::aspects
