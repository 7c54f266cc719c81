#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"

/// Messages go to standard error and, once it is open, to this rank's own file.
namespace kan::log {

enum class Level : std::uint8_t {
  detail,  ///< for the file only
  info,
  warning,
  error,
};

/// Opens this rank's file. It is appended to, and rotated so that it stays small.
void open_file(const Path& path);

/// Put before every later message, such as "[synthetic] ".
void set_label(std::string_view label);

/// Says that a progress display is drawn below the cursor, so each message must erase it first.
void set_live_display(bool live);

/// Sends every message there instead. A program may call this once, as it starts.
void divert(void (*receive)(Level level, std::string_view message));

void write(Level level, std::string_view message);

template <typename... Args>
void detail(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::detail, worded(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, worded(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, worded(format, std::forward<Args>(args)...));
}

}  // namespace kan::log
