#pragma once

#include "base/state_file.hpp"
#include "papers/lcrf/extractor.hpp"

namespace kan::aspects {

constexpr FileFormat extractor_format{"aspects", 2};
constexpr FileFormat store_format{"aspect store", 1};

/// Throws InputError unless the file has labels.
Sentences read_labelled(const Path& path);

/// It keeps the version before, and refuses to replace another kind of file.
void save_extractor(const Path& path, const Extractor& extractor);
Extractor load_extractor(const Path& path);

Store load_store(const Path& path);
/// Adds or replaces a domain in the file, which need not exist. The version before is kept.
void extend_store(const Path& path, const std::string& name, const Aspects& aspects);

}  // namespace kan::aspects
