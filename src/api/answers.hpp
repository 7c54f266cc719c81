#pragma once

#include "base/json.hpp"
#include "model/predictor.hpp"

namespace kan {

/// A probability as it is printed.
double rounded(double probability);

/// Adds an answer's fields to `json`, as the command line, the server and Python all give them.
void spell_answer(const Predictor& predictor, const Question& question, const Answer& answer,
                  bool with_probabilities, Json& json);

}  // namespace kan
