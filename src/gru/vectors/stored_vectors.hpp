#pragma once

#include <memory>

#include "model/schema.hpp"

/// Where a stored model's word vectors are.
namespace kan {

/// Stands for the synthetic vectors where a model records its vectors' place.
constexpr std::string_view demonstration_vectors = "the demonstration";

struct ModelVectors {
  std::unique_ptr<WordVectors> vectors;
  std::string place;  ///< empty if the model holds them itself
};

/// The model's own vectors, or those at `given`, at the recorded place or beside the model.
/// Throws InputError unless they are the ones that it was trained with.
ModelVectors vectors_of(const StoredModel& model, const Path& origin, const Path& given);

}  // namespace kan
