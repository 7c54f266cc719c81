#pragma once

#include <string>

#include "apps/records/json.hpp"
#include "data/reviews.hpp"

namespace kan::cli {

/// The same facts for a program and for a person.
struct Description {
  Json json;
  std::string text;
};

constexpr std::size_t preview_size = 5;

Description describe_model(const Path& path);
Description describe_reviews(ReviewFile file);
/// A file as `predict` would read it.
Description describe_unlabelled(const Path& path, const ReadOptions& options);

}  // namespace kan::cli
