#pragma once

#include "clients/head.hpp"
#include "encoder/encoding_team.hpp"
#include "model/learning/corpus.hpp"

namespace kan::adapt {

/// Every task's reviews as one task, on which an encoder is adapted.
struct Inputs {
  /// Reads and tokenises. Throws InputError.
  Inputs(const TaskSources& sources, const Settings& settings);

  /// Sets `anchors` and all below it from the encoder as it is. Collective.
  void study(EncodingTeam team);

  Corpus corpus;  ///< its encoder cuts reviews to adapt.max_tokens
  Task pooled;    ///< tasks with the same classes share them, and are one of its parts
  std::string goal;

  std::vector<float> anchors;  ///< each training review's vector before adapting
  double spread = 0;           ///< their mean squared distance from their mean
  /// In closed form. Under a random head, the first steps would wreck what the encoder knows (Kumar
  /// et al. 2022).
  analytic::Head start;
  double dev_accuracy = 0;  ///< of that head
};

}  // namespace kan::adapt
