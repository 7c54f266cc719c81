#pragma once

#include <memory>

#include "kan/core/settings.hpp"
#include "kan/run/learner.hpp"

namespace kan {

class Engine;

/// The widest convolution. A shorter review must be padded to this with row 0.
constexpr int doc_least_tokens = 5;

/// DOC's network (Shu, Xu and Liu 2017), whose logits each go through a sigmoid of their own.
/// Tokens are rows of tensors/embedding, which must be loaded before it learns; row 0 stays as it
/// is.
std::unique_ptr<Learner> make_doc_network(const Settings& settings,
                                          const std::shared_ptr<Engine>& engine);

}  // namespace kan
