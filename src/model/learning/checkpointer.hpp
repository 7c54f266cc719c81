#pragma once

#include <functional>
#include <future>

#include "base/stopwatch.hpp"

namespace kan {

/// Says when a run should save, and writes on a thread of its own, one checkpoint at a time.
/// A failed write's error is thrown by the next call.
class Checkpointer {
 public:
  explicit Checkpointer(double interval_seconds) : interval_seconds_(interval_seconds) {}

  /// Ask once before each step.
  bool due();

  /// Waits for the write before it. `write` must own all that training will change.
  void start(std::function<void()> write);

  /// Returns once the latest checkpoint is on disk.
  void wait();

 private:
  double interval_seconds_;
  Stopwatch since_save_, since_step_;
  std::future<void> writing_;
};

}  // namespace kan
