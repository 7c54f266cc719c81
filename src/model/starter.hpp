#pragma once

#include "core/files.hpp"

namespace kan {

/// Whether `model` is the word that stands for the ready model, and no file has that name.
bool names_starter(const Path& model);

/// The ready model's file in that case, and otherwise `model`. Throws InputError if it is missing.
Path model_file(const Path& model);

/// One of the ready model's files. Throws InputError if it is missing.
Path starter_file(const char* name);

}  // namespace kan
