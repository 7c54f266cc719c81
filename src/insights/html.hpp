#pragma once

#include <string>
#include "insights/findings.hpp"

namespace kan::insights {

/// A user's text, which stays text. It is set apart, so that its direction of writing stays its
/// own.
std::string their(const std::string& text);

/// The same where no element may stand.
std::string escaped(std::string text);

/// With an arrow and a colour, unless the change is unclear. `rises` turns the arrow.
std::string marked(Change change, bool rises, const std::string& text);

/// The few most telling of one side.
std::string quotes_of(const Subject& subject, Side side, std::size_t most);

/// Its reviews of one side, which open on a click or on a link to `anchor`. Nothing if there are
/// none.
std::string reviews_of(const Subject& subject, Side side, const std::string& anchor);

}  // namespace kan::insights
