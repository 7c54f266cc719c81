#pragma once

#include "base/files.hpp"

namespace kan {

/// The word for the ready model that answers what is not English.
constexpr const char* multilingual_starter = "starter-multilingual";

/// Whether `model` is a word that stands for a ready model, and no file has that name.
bool names_starter(const Path& model);

/// The ready model's file in that case, and otherwise `model`. Throws InputError if it is missing.
Path model_file(const Path& model);

/// One of the ready model's files. Throws InputError if it is missing.
Path starter_file(const char* name);

/// The encoder to suggest for reviews that are not in English.
constexpr const char* multilingual_encoder =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

}  // namespace kan
