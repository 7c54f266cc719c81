#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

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

/// NCCL itself, for the current card, enqueuing on `stream` (a cudaStream_t). CUDA builds only.
std::unique_ptr<NcclCalls> make_nccl_calls(void* stream);

/// Sums buffers on the cards of a group. NCCL has no timeout, and after a fault an operation may
/// never end, so every wait here polls against a deadline and aborts the communicator on failure.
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

  /// Waits for `done`, which may depend on sums in the stream.
  void await(const std::function<bool()>& done);

 private:
  void complete(std::string_view operation, const std::function<void()>& begin,
                const std::function<bool()>& done);

  std::unique_ptr<NcclCalls> calls_;
  Comm& group_;
  double deadline_;
  bool aborted_ = false;
};

}  // namespace kan
