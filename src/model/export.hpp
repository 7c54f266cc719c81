#pragma once

#include "model/schema.hpp"

namespace kan {

/// Writes the model of `origin` with its word vectors, which `vectors` names if they have moved.
/// With a `task` it leaves out the others. Returns the number of tasks. Throws InputError rather
/// than replace anything but an earlier export.
std::size_t export_model(StoredModel model, const Path& origin, const Path& vectors,
                         const std::string& task, const Path& output);

/// Writes a model that is ready to be exported, but for the versions in its lineage. Throws
/// InputError rather than replace a file that is no earlier export.
void write_export(StoredModel model, const Path& origin, const WordVectors* vectors,
                  const Path& output);

}  // namespace kan
