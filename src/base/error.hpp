#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kan {

/// Messages name a setting or an argument in backticks, as in `data.vectors`. A program may call
/// this once, as it starts, to put its own spelling in their place.
void set_wording(std::string (*spell)(std::string_view name));

std::string format_worded(fmt::string_view format, fmt::format_args arguments);

/// fmt::format with that wording. It touches only `format`, so never a user's text.
template <typename... Args>
std::string worded(fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 110000
  return format_worded(format.get(), fmt::make_format_args(args...));
#else
  return format_worded(format, fmt::make_format_args(args...));
#endif
}

/// A failure that is not the user's doing: exit status 1.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(worded(format, std::forward<Args>(args)...)) {}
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

/// The work needs LibTorch or MPI, and this program has neither. The command line then starts the
/// trainer in its own place, with the same arguments.
class NeedsTrainer : public InputError {
 public:
  NeedsTrainer()
      : InputError("this needs the trainer; use the command kan_dist of the full package") {}
};

}  // namespace kan
