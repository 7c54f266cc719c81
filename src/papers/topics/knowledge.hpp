#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/state_file.hpp"

namespace kan::topics {

constexpr FileFormat knowledge_format{"topics", 1};

/// Words with their probabilities, the likeliest first.
using Topic = std::vector<std::pair<std::string, double>>;
using Topics = std::vector<Topic>;
/// The topics of past domains, by name: all that a new domain needs of them.
using Knowledge = std::map<std::string, Topics>;

State to_state(const Topics& topics);
/// Throws InputError if the parts do not fit.
Topics topics_from(const State& state);

Knowledge load_knowledge(const Path& path);
/// Adds or replaces domains in the file, which need not exist. The version before is kept.
void extend_knowledge(const Path& path, const Knowledge& more);

}  // namespace kan::topics
