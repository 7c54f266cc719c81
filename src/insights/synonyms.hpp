#pragma once

#include <span>

#include "insights/terms.hpp"

namespace kan::insights {

const std::string& usual_spelling(const Term& term);

/// For each term, the place of the one that it is counted under, which may be its own. They come
/// with the client's first, and then the commonest.
std::vector<std::size_t> find_leaders(std::span<const Term* const> terms);

}  // namespace kan::insights
