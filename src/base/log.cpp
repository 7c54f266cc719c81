#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>
#include <mutex>

#include "base/error.hpp"

namespace kan::log {
namespace {

struct Output {
  Output() {
    console->set_pattern("%v");
    console->set_level(spdlog::level::info);
    logger.set_level(spdlog::level::debug);
    logger.flush_on(spdlog::level::debug);
    // A full disk must not bury the one message that reports it.
    logger.set_error_handler([](const std::string& /*problem*/) {});
  }

  std::mutex mutex;
  spdlog::sink_ptr console = std::make_shared<spdlog::sinks::stderr_sink_st>();
  spdlog::logger logger{"kan_dist", console};
  std::string label;
};

Output& output() {
  static Output instance;
  return instance;
}

void (*receiver)(Level, std::string_view) = nullptr;

}  // namespace

void open_file(const Path& path) {
  constexpr std::size_t largest = std::size_t{16} << 20;
  const std::scoped_lock lock(output().mutex);
  try {
    auto file = std::make_shared<spdlog::sinks::rotating_file_sink_st>(path.string(), largest, 1);
    file->set_pattern("%Y-%m-%d %H:%M:%S.%e %L %v");
    output().logger.sinks() = {output().console, std::move(file)};
  } catch (const spdlog::spdlog_ex& error) {
    throw InputError("cannot open the log {}: {}", show(path), printable(error.what()));
  }
}

void set_label(std::string_view label) {
  const std::scoped_lock lock(output().mutex);
  output().label = label;
}

void set_live_display(bool live) {
  const std::scoped_lock lock(output().mutex);
  output().console->set_pattern(live ? "\x1b[J%v" : "%v");
}

void divert(void (*receive)(Level, std::string_view)) { receiver = receive; }

void write(Level level, std::string_view message) {
  if (receiver != nullptr) {
    receiver(level, message);
    return;
  }
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  constexpr std::array prefixes{"", "", "warning: ", "error: "};
  const auto index = static_cast<std::size_t>(level);
  const std::scoped_lock lock(output().mutex);
  const std::string line = fmt::format("{}{}{}", output().label, prefixes.at(index), message);
  output().logger.log(levels.at(index), std::string_view(line));
}

}  // namespace kan::log
