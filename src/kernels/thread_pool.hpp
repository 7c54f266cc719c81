#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kan {

/// Makes the calling thread treat denormal floats as zero; they can be thirty times slower.
void flush_denormals();

/// A fixed team of compute threads, the caller among them. Idle threads sleep.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `work(thread)` once on every thread and waits for all. `work` must not throw.
  void run(const std::function<void(int)>& work);

  /// Calls `work(item, thread)` for each item, on whichever thread is free.
  void for_each(int items, const std::function<void(int, int)>& work);

  /// The same for `work(item)` that may throw; the lowest item's exception is thrown here. A caller
  /// that finds the team busy does all the work itself, so any number of threads may call this.
  void for_each_checked(int items, const std::function<void(int)>& work);

 private:
  void serve(int thread);

  std::mutex callers_mutex_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const std::function<void(int)>* work_ = nullptr;
  std::uint64_t round_ = 0;
  int busy_ = 0;
  std::vector<std::thread> workers_;
};

}  // namespace kan
