#pragma once

#include "clients/head.hpp"
#include "encoder/encoding_team.hpp"
#include "model/learning/corpus.hpp"

namespace kan::adapt {

/// The encoder whose answers are distilled (Hinton et al. 2015).
struct Teacher {
  std::shared_ptr<const Pretrained> pretrained;
  Documents rows;             ///< the pooled training reviews, in its own tokens
  std::vector<float> logits;  ///< [rows, classes]
};

/// Every task's reviews as one task, on which an encoder is adapted.
struct Inputs {
  /// Reads and tokenises. Throws InputError.
  Inputs(const TaskSources& sources, const Settings& settings);

  /// Sets `anchors` and all below it from the encoder as it is. Collective.
  void study(EncodingTeam team);
  /// Sets the teacher's `logits`, by a head in closed form on its own vectors. Collective.
  void ask_teacher(EncodingTeam team);

  Corpus corpus;  ///< its encoder cuts reviews to adapt.max_tokens
  Task pooled;    ///< tasks with the same classes share them, and are one of its parts
  std::string goal;
  std::optional<Teacher> teacher;

  std::vector<float> anchors;  ///< each training review's vector before adapting
  double spread = 0;           ///< their mean squared distance from their mean
  /// In closed form. Under a random head, the first steps would wreck what the encoder knows (Kumar
  /// et al. 2022).
  analytic::Head start;
  double dev_accuracy = 0;  ///< of that head
};

/// Those of `some` that have an effect, less the teacher's place, which is a machine's own.
SpelledSettings settings_in_use(const Settings& settings, const Options& some);

}  // namespace kan::adapt
