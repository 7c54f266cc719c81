#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "base/settings.hpp"

namespace kan::insights {

struct Phrase {
  std::string text;
  double merit = 0;  ///< up to 1
};

/// For each theme, the phrases of its own passages that best set it apart from the others. A
/// theme's passages come with the most typical first. None of the phrases has a handle or a link.
std::vector<std::vector<Phrase>> telling_phrases(
    std::span<const std::vector<std::string_view>> themes);

}  // namespace kan::insights
