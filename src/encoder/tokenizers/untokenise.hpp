#pragma once

#include "text/normalise.hpp"

namespace kan {

struct Untokenised {
  std::string text;
  Origins origins;  ///< with one more, for the end
};

/// Undoes what HTML and a Penn Treebank tokeniser did to a text: entities, "has n't", "gon na" and
/// quotes as `` and ''. Spaces before punctuation stay, since people type those too.
Untokenised untokenise(std::string_view text);

}  // namespace kan
