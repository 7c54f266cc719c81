#pragma once

#include <string>

#include "base/json.hpp"
#include "tables/reviews.hpp"

namespace kan::api {

/// The same facts for a program and for a person.
struct Description {
  Json json;
  std::string text;
};

constexpr std::size_t preview_size = 5;

/// Any file or folder that the project reads or writes.
Description describe(const Path& path, const ReadOptions& options, bool unlabelled);

Description describe_model(const Path& path);
Description describe_reviews(ReviewFile file);
/// A file as `predict` would read it.
Description describe_unlabelled(const Path& path, const ReadOptions& options);

}  // namespace kan::api
