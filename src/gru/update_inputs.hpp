#pragma once

#include <vector>

#include "gru/vectors/stored_vectors.hpp"
#include "model/learning/corpus.hpp"
#include "model/learning/start.hpp"

namespace kan {

/// All that an update over word vectors reads, checked before any of it is used. Throws InputError.
struct UpdateInputs : UpdateStart {
  explicit UpdateInputs(UpdateStart start);

  struct Check {
    int task;
    Documents documents;
  };

  ModelVectors vectors;
  Corpus corpus;  ///< of the one task
  std::vector<Check> checks;
};

}  // namespace kan
