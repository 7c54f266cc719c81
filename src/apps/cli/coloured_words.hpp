#pragma once

#include "base/json.hpp"

namespace kan::cli {

/// Whether standard output is a terminal that may show colours.
bool shows_colours();

/// An explained answer for a person: green words speak for its label and red ones against it, the
/// more so the stronger the colour.
std::string coloured_words(const Json& answer);

}  // namespace kan::cli
