#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "comm/comm.hpp"

namespace kan {

/// The calls made on one non-blocking NCCL communicator, so that tests can stand in for NCCL.
/// Each throws CommError on failure.
class NcclCalls {
 public:
  virtual ~NcclCalls() = default;

  virtual std::string unique_id() = 0;
  /// These four may return before they have taken effect.
  virtual void start(const std::string& id, int rank, int size) = 0;
  virtual void all_reduce(std::span<float> values) = 0;
  virtual void all_reduce_doubles(std::span<double> values) = 0;
  virtual void finalize() = 0;
  /// False while the last call is in progress. Asynchronous errors surface here.
  virtual bool settled() = 0;

  virtual void destroy() noexcept = 0;
  virtual void abort() noexcept = 0;
};

/// NCCL itself, for the current GPU, enqueuing on `stream` (a cudaStream_t). CUDA builds only.
std::unique_ptr<NcclCalls> make_nccl_calls(void* stream);

/// Sums buffers on the GPUs of a group. NCCL has no timeout, and after a fault an operation may
/// never end, so every wait here polls against a deadline and aborts the communicator on failure.
///
/// Work queues behind a sum without waiting for it. A launch can then block inside CUDA, when it
/// must load its kernel or finds the queue full, so a second thread keeps the deadline meanwhile.
class NcclComm {
 public:
  /// Collective in `group`, through which the ranks find each other.
  NcclComm(std::unique_ptr<NcclCalls> calls, Comm& group, double deadline_seconds);
  ~NcclComm();
  NcclComm(const NcclComm&) = delete;
  NcclComm& operator=(const NcclComm&) = delete;

  /// Returns once the sum is in the stream, so that later work queues behind it.
  void sum(std::span<float> values);
  void sum_doubles(std::span<double> values);

  /// How many sums have been put in the stream.
  [[nodiscard]] std::uint64_t sums() const { return sums_; }
  /// Waits for `done`, which becomes true only after the first `sums` sums have ended.
  void await(const std::function<bool()>& done, std::uint64_t sums);

 private:
  void complete(std::string_view operation, const std::function<void()>& begin,
                const std::function<bool()>& done);
  void watch(const std::stop_token& stop);

  std::unique_ptr<NcclCalls> calls_;
  Comm& group_;
  double deadline_;
  /// It is held during every call to NCCL, and guards the members below.
  std::mutex mutex_;
  bool aborted_ = false;
  bool overdue_ = false;
  std::uint64_t sums_ = 0;
  std::uint64_t ended_sums_ = 0;
  int silent_ticks_ = 0;
  std::jthread watcher_;
};

}  // namespace kan
