#include "kernels/thread_pool.hpp"

#include <atomic>
#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace kan {
namespace {

/// The kernels treat denormal floats as zero, which must not outlast a call on the caller's thread.
class KernelArithmetic {
 public:
  KernelArithmetic() {
    std::fegetenv(&callers_);
    flush_denormals();
  }
  ~KernelArithmetic() { std::fesetenv(&callers_); }
  KernelArithmetic(const KernelArithmetic&) = delete;
  KernelArithmetic& operator=(const KernelArithmetic&) = delete;

 private:
  std::fenv_t callers_{};
};

}  // namespace

void flush_denormals() {
#ifdef __x86_64__
  constexpr unsigned flush_results_and_inputs = 0x8040;
  _mm_setcsr(_mm_getcsr() | flush_results_and_inputs);
#elif defined(__aarch64__)
  constexpr std::uint64_t flush_to_zero = 1U << 24;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | flush_to_zero));
#endif
}

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    workers_.emplace_back([this, thread] { serve(thread); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    work_ = nullptr;
    ++round_;
  }
  started_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(const std::function<void(int)>& work) {
  flush_denormals();
  {
    const std::scoped_lock lock(mutex_);
    work_ = &work;
    busy_ = size() - 1;
    ++round_;
  }
  started_.notify_all();
  work(0);
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return busy_ == 0; });
}

void ThreadPool::for_each(int items, const std::function<void(int, int)>& work) {
  std::atomic<int> next = 0;
  run([&](int thread) {
    for (int item = next++; item < items; item = next++) work(item, thread);
  });
}

void ThreadPool::for_each_checked(int items, const std::function<void(int)>& work) {
  const KernelArithmetic arithmetic;
  std::unique_lock lock(callers_mutex_, std::defer_lock);
  if (items < 2 || !lock.try_lock()) {
    for (int item = 0; item < items; ++item) work(item);
    return;
  }
  std::vector<std::exception_ptr> failures(items);
  for_each(items, [&](int item, int /*thread*/) {
    try {
      work(item);
    } catch (...) {
      failures[item] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void ThreadPool::serve(int thread) {
  flush_denormals();
  std::unique_lock lock(mutex_);
  for (std::uint64_t served = 0;; ++served) {
    started_.wait(lock, [&] { return round_ > served; });
    const auto* work = work_;
    if (work == nullptr) return;
    lock.unlock();
    (*work)(thread);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace kan
