// A non-blocking NCCL communicator, whose every call stays in progress for a while. Each rank
// reports a hash of its sums' sizes, which the test compares.
#include <nccl.h>

#include <utility>

#include "stand_in/gpu.hpp"

using namespace stand_in;

struct ncclComm {
  int gpu = current_gpu();
  int polls_left = 0;
  std::function<void()> effect;
  bool finalised = false;

  ncclResult_t begin(const std::string& call, std::function<void()> when_done) {
    gpus()->forbid_in_capture(call);
    if (polls_left > 0) fault(call + " is called while NCCL's last call is in progress");
    if (finalised || gpu != current_gpu())
      fault(call + " is called after the end, or on another GPU");
    polls_left = 3;
    effect = std::move(when_done);
    return ncclInProgress;
  }
};

extern "C" {

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {"stand-in"};
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  if (std::string(id.internal) != "stand-in" || rank < 0 || rank >= size || config->blocking != 0)
    fault("NCCL is started with a wrong id or rank, or as blocking");
  *comm = new ncclComm;
  return (*comm)->begin("ncclCommInitRankConfig", [] {});
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t, ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclFloat32 && type != ncclFloat64)
    fault("the stand-in knows only sums of floats and doubles");
  const auto use = gpus();
  ++use->counts["sums"];
  use->counts["hash_of_sums"] = 31 * use->counts["hash_of_sums"] + count;
  use->stream(stream).awaits_nccl = true;
  return comm->begin("ncclAllReduce", [=] {
    gpus()->stream(stream).awaits_nccl = false;
    const std::size_t bytes = count * (type == ncclFloat32 ? sizeof(float) : sizeof(double));
    gpus()->enqueue(stream, {"an all-reduce", {{from, bytes}, {to, bytes, true}}});
  });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  if (comm->polls_left == 1) comm->effect();
  if (comm->polls_left > 0) --comm->polls_left;
  *state = comm->polls_left > 0 ? ncclInProgress : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  return comm->begin("ncclCommFinalize", [comm] { comm->finalised = true; });
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (!comm->finalised) fault("a communicator is destroyed before it is finalised");
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t) { fault("a communicator is aborted"); }
}
