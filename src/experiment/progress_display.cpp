#include "experiment/progress_display.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "base/log.hpp"
#include "base/text.hpp"
#include "experiment/status.hpp"

namespace kan {
namespace {

std::optional<winsize> terminal_size() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) return size;
  // mpirun gives its ranks a pipe, and copies it to its own standard error.
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return std::nullopt;
  const Path launcher = fmt::format("/proc/{}/fd/2", getppid());
  std::error_code error;
  if (!is_character_file(launcher, error)) return std::nullopt;
  const int descriptor = open(launcher.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const bool terminal = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
  close(descriptor);
  return terminal ? std::optional(size) : std::nullopt;
}

/// Draws below the cursor and returns to it, so that any rank's next message lands in its place.
void draw(const Progress& progress) {
  constexpr int bar_width = 20;
  const int rows = terminal_size().value_or(winsize{}).ws_row;
  const auto filled = std::clamp(static_cast<int>(progress.fraction * bar_width), 0, bar_width);
  const std::string text =
      fmt::format("{}[{:{}}] {}\n{}", progress.synthetic ? "[synthetic] " : "",
                  std::string(filled, '#'), bar_width, progress.headline(), progress.table(true));
  auto lines = split(trim(text), '\n');
  lines.resize(std::min<std::size_t>(lines.size(), rows > 2 ? rows - 2 : 22));

  std::string frame = "\x1b[J\x1b[?7l";  // erase, and cut long lines instead of wrapping them
  for (const std::string_view line : lines) frame += fmt::format("{}\n", line);
  frame += fmt::format("\x1b[?7h\x1b[{}A", lines.size());
  std::fputs(frame.c_str(), stderr);
}

}  // namespace

bool error_output_is_terminal() {
  const char* kind = std::getenv("TERM");
  return (kind == nullptr || std::string_view(kind) != "dumb") && terminal_size().has_value();
}

ProgressDisplay::ProgressDisplay(Path out, bool live)
    : thread_([out = std::move(out), live](const std::stop_token& stop) {
        const auto interval = std::chrono::milliseconds(live ? 500 : 30'000);
        std::mutex mutex;
        std::condition_variable_any never_notified;
        std::unique_lock lock(mutex);
        while (
            !never_notified.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
          try {
            const Progress progress = read_progress(out);
            live ? draw(progress) : log::info("progress: {}", progress.headline());
          } catch (const std::exception& error) {
            log::detail("no progress to show: {}", error.what());
          }
        }
        if (live) std::fputs("\x1b[J", stderr);
      }) {}

}  // namespace kan
