#pragma once

#include <memory>
#include "model/family.hpp"

namespace kan {

/// Lets the multilingual ready model answer in place of a ready task, where a text is foreign to
/// that task. It is opened, and its encoder fetched, when the first such text comes.
std::unique_ptr<Answerer> with_other_languages(std::unique_ptr<Answerer> english,
                                               const Opening& opening);

}  // namespace kan
