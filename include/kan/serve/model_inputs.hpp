#pragma once

#include <functional>
#include <memory>

#include "kan/core/settings.hpp"
#include "kan/run/model_file.hpp"

/// What a stored model needs besides its tensors.
namespace kan {

/// Lays the user's choices over some settings.
using Overrides = std::function<Settings(Settings base)>;

/// Stands for the synthetic vectors where a model records its vectors' place.
constexpr std::string_view demonstration_vectors = "the demonstration";

/// The model's settings with the user's over them. Throws InputError for a change that would not
/// fit its tensors.
Settings settings_of(const StoredModel& model, const Path& origin, const Overrides& overrides);

struct ModelVectors {
  std::unique_ptr<WordVectors> vectors;
  std::string place;  ///< empty if the model holds them itself
};

/// The model's own vectors, or those at `given`, at the recorded place or beside the model.
/// Throws InputError unless they are the ones that it was trained with.
ModelVectors vectors_of(const StoredModel& model, const Path& origin, const Path& given);

}  // namespace kan
