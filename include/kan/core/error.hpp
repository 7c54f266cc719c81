#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kan {

/// A failure that is not the user's doing: exit status 1.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage or input: exit status 2. The message names the place and the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Text from outside made safe for a terminal: control characters and broken UTF-8 are escaped.
std::string printable(std::string_view text);

/// `printable`, cut to a line's worth and put in quotes.
std::string quote(std::string_view text);

/// The candidate with the smallest edit distance from `word`, for "did you mean".
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace kan
