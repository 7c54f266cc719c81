#include <nccl.h>

#include <cstring>
#include <future>
#include <thread>

#include "comm/nccl_comm.hpp"

namespace kan {
namespace {

class Nccl final : public NcclCalls {
 public:
  explicit Nccl(cudaStream_t stream) : stream_(stream) {}

  std::string unique_id() override {
    ncclUniqueId id;
    check(ncclGetUniqueId(&id));
    return {id.internal, sizeof id.internal};
  }

  void start(const std::string& id, int rank, int size) override {
    ncclUniqueId unique;
    std::memcpy(unique.internal, id.data(), sizeof unique.internal);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;  // the only mode in which an abort is safe
    check(ncclCommInitRankConfig(&comm_, size, unique, rank, &config));
  }

  void all_reduce(std::span<float> values) override {
    check(ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat32, ncclSum, comm_,
                        stream_));
  }

  void all_reduce_doubles(std::span<double> values) override {
    check(ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat64, ncclSum, comm_,
                        stream_));
  }

  void finalize() override { check(ncclCommFinalize(comm_)); }

  bool settled() override {
    ncclResult_t state = ncclSuccess;
    check(ncclCommGetAsyncError(comm_, &state));
    check(state);
    return state == ncclSuccess;
  }

  void destroy() noexcept override { ncclCommDestroy(std::exchange(comm_, nullptr)); }

  void abort() noexcept override {
    if (comm_ == nullptr) return;
    // An abort can itself hang, and the failure must still be reported.
    std::packaged_task<ncclResult_t(ncclComm_t)> task(ncclCommAbort);
    const auto aborted = task.get_future();
    std::thread(std::move(task), std::exchange(comm_, nullptr)).detach();
    aborted.wait_for(std::chrono::seconds(10));
  }

 private:
  void check(ncclResult_t result) const {
    if (result == ncclSuccess || result == ncclInProgress) return;
    throw CommError(
        "NCCL failed: {} ({}). Run the same command to resume; NCCL_DEBUG=WARN says more",
        ncclGetErrorString(result), printable(ncclGetLastError(comm_)));
  }

  cudaStream_t stream_;
  ncclComm_t comm_ = nullptr;
};

}  // namespace

std::unique_ptr<NcclCalls> make_nccl_calls(void* stream) {
  return std::make_unique<Nccl>(static_cast<cudaStream_t>(stream));
}

}  // namespace kan
