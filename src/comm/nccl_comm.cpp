#include "comm/nccl_comm.hpp"

#include "comm/wait.hpp"
#include "core/log.hpp"

namespace kan {
namespace {

bool at_once() { return true; }

}  // namespace

NcclComm::NcclComm(std::unique_ptr<NcclCalls> calls, Comm& group, double deadline_seconds)
    : calls_(std::move(calls)), group_(group), deadline_(deadline_seconds) {
  std::string id = group_.leads() ? calls_->unique_id() : "";
  group_.broadcast(id);
  complete("starting NCCL", [&] { calls_->start(id, group_.rank(), group_.size()); }, at_once);
}

NcclComm::~NcclComm() {
  if (aborted_) return;
  try {
    complete("closing NCCL", [&] { calls_->finalize(); }, at_once);
    calls_->destroy();
  } catch (const std::exception& error) {
    log::write(log::Level::warning, error.what());  // the work is saved by now
  }
}

void NcclComm::sum(std::span<float> values) {
  complete("the NCCL all-reduce", [&] { calls_->all_reduce(values); }, at_once);
}

void NcclComm::sum_doubles(std::span<double> values) {
  complete("the NCCL all-reduce", [&] { calls_->all_reduce_doubles(values); }, at_once);
}

void NcclComm::await(const std::function<bool()>& done) {
  complete("the NCCL all-reduce", [] {}, done);
}

void NcclComm::complete(std::string_view operation, const std::function<void()>& begin,
                        const std::function<bool()>& done) {
  if (aborted_) throw CommError("NCCL was aborted after an earlier failure");
  try {
    begin();
    wait_until(
        [&] {
          group_.make_progress();
          return calls_->settled() && done();
        },
        deadline_, operation);
  } catch (...) {
    aborted_ = true;
    calls_->abort();
    throw;
  }
}

}  // namespace kan
