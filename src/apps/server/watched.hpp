#pragma once

#include <malloc.h>
#include <sys/stat.h>

#include <array>
#include <functional>
#include <memory>
#include <mutex>

#include "base/log.hpp"

namespace kan::server {

enum class Reload : std::uint8_t { unchanged, taken, refused };

/// What happens when a changed file cannot be loaded. If it is gone, its content always goes too.
enum class OnFault : std::uint8_t { keep_old, drop_old };

/// What a file holds, kept up with it. A request keeps the version that it started with.
template <typename Content>
class Watched {
 public:
  using Pointer = std::shared_ptr<const Content>;

  /// Throws what `load` does.
  Watched(Path path, OnFault on_fault, std::function<Pointer()> load)
      : path_(std::move(path)),
        on_fault_(on_fault),
        load_(std::move(load)),
        seen_(stamp()),
        content_(load_()) {}

  /// Null while there is no version in use.
  [[nodiscard]] Pointer get() const {
    const std::scoped_lock lock(mutex_);
    return content_;
  }

  /// For one thread to call now and then.
  Reload update() {
    if (const Stamp now = stamp(); std::exchange(seen_, now) == now) return Reload::unchanged;
    try {
      replace(load_());
    } catch (const std::exception& error) {
      if (on_fault_ == OnFault::drop_old || seen_ == Stamp()) replace(nullptr);
      log::warn(
          "{}. {}", error.what(),
          get() ? "The version before stays in use" : "No request is answered until it is mended");
      return Reload::refused;
    }
    // The old version's memory would otherwise stay with this thread's heap.
    malloc_trim(0);
    log::info("took up the new {}", show(path_));
    return Reload::taken;
  }

 private:
  using Stamp = std::array<std::int64_t, 5>;

  [[nodiscard]] Stamp stamp() const {
    struct stat status{};
    stat(path_.c_str(), &status);
    return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec, status.st_mode};
  }

  void replace(Pointer fresh) {
    const std::scoped_lock lock(mutex_);
    content_.swap(fresh);
  }

  Path path_;
  OnFault on_fault_;
  std::function<Pointer()> load_;
  Stamp seen_;
  mutable std::mutex mutex_;
  Pointer content_;
};

}  // namespace kan::server
