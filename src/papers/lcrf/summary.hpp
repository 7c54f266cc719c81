#pragma once

#include <optional>

#include "model/predictor.hpp"
#include "papers/lcrf/extractor.hpp"

/// Which aspects a file's sentences mention, and how they are liked.
namespace kan::aspects {

/// For each sentence, whether the task finds it positive. `positive` names that class, and may be
/// empty where it is plain.
std::vector<bool> judge(const Sentences& sentences, const Predictor& predictor, int task,
                        const std::string& positive);

struct AspectSummary {
  std::string aspect;
  int sentences = 0;
  std::optional<double> positive;  ///< their share, if they were judged
};

Names aspects_in(const Sentence& sentence, const Labelling& labels);

/// The aspects of `least_count` sentences or more, the most mentioned first. `verdicts` may be
/// empty.
std::vector<AspectSummary> summarise(const Sentences& sentences, const Extraction& extraction,
                                     const std::vector<bool>& verdicts, int least_count);

}  // namespace kan::aspects
