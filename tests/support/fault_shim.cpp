// Preloaded into kan_dist by the system tests, to make a chosen system call on a checkpoint go
// wrong. KAN_FAULT is CALL:NTH:EFFECT, such as fsync:3:kill or write:2:ENOSPC.
#include <dlfcn.h>
#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

/// Waits for USR1, which may reach any thread, and then hands it to the program.
void await_usr1() {
  static std::atomic<bool> arrived = false;
  const auto program_handler = signal(SIGUSR1, [](int /*number*/) { arrived = true; });
  while (!arrived) usleep(10'000);
  signal(SIGUSR1, program_handler);
  raise(SIGUSR1);
}

/// Whether this call must fail; errno is then set.
bool strike(const std::string& call, std::string_view path) {
  static int seen = 0;
  const char* variable = std::getenv("KAN_FAULT");
  const std::string_view fault = variable == nullptr ? "" : variable;
  const char* place = std::getenv("KAN_FAULT_PATH");
  const std::string pattern = "*" + std::string(place == nullptr ? "/checkpoint." : place) + "*";
  if (!fault.starts_with(call + ":") ||
      fnmatch(pattern.c_str(), std::string(path).c_str(), 0) != 0 ||
      !fault.starts_with(call + ":" + std::to_string(++seen) + ":")) {
    return false;
  }
  if (fault.ends_with(":kill")) raise(SIGKILL);
  if (fault.ends_with(":stop")) raise(SIGSTOP);
  if (fault.ends_with(":usr1")) raise(SIGUSR1);
  if (fault.ends_with(":await")) await_usr1();
  errno = fault.ends_with(":ENOSPC") ? ENOSPC : EIO;
  return fault.ends_with(":ENOSPC") || fault.ends_with(":EIO");
}

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t write(int descriptor, const void* bytes, size_t count) {
  static auto* const next = original<ssize_t(int, const void*, size_t)>("write");
  constexpr size_t smallest_checkpoint = 4096;
  if (count < smallest_checkpoint) return next(descriptor, bytes, count);
  // Half goes in first, so that the fault leaves a torn file and short writes are exercised.
  const ssize_t written = next(descriptor, bytes, count / 2);
  if (written < 0 || strike("write", path_of(descriptor))) return -1;
  if (static_cast<size_t>(written) < count / 2) return written;
  const ssize_t rest = next(descriptor, static_cast<const char*>(bytes) + written, count - written);
  return rest < 0 ? written : written + rest;
}

extern "C" int fsync(int descriptor) {
  return strike("fsync", path_of(descriptor)) ? -1 : original<int(int)>("fsync")(descriptor);
}

extern "C" int rename(const char* from, const char* to) noexcept {
  return strike("rename", to) ? -1 : original<int(const char*, const char*)>("rename")(from, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
