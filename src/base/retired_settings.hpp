#pragma once

#include <array>
#include <string_view>

namespace kan {

/// Settings that an earlier release had. Its models record them, and its output folders list them
/// in settings.toml.
inline constexpr auto retired_settings =
    std::to_array<std::string_view>({"best.average_steps", "best.distillation", "best.read_ngrams",
                                     "cbs.cost", "cbs.form", "cbs.gamma", "cbs.negative_weight",
                                     "cbs.positive_weight", "lsc.content_words", "lsc.keep_mass"});

}  // namespace kan
