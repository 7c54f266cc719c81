#pragma once

#include <vector>

#include "gru/torch/method.hpp"

namespace kan {

/// This rank's part of some documents, on the engine's device, to be scored any number of times.
class Evaluation {
 public:
  Evaluation(Engine& engine, const Documents& documents);

  /// For all the documents, on every rank. Collective.
  [[nodiscard]] Array<float> logits(const Logits& of_batch) const;

 private:
  Engine& engine_;
  int documents_;
  std::vector<Batch> batches_;
};

}  // namespace kan
