#include "comm/nccl_comm.hpp"

#include <algorithm>
#include <condition_variable>

#include "base/log.hpp"
#include "comm/wait.hpp"

namespace kan {
namespace {

constexpr std::string_view summing = "the NCCL all-reduce";

bool at_once() { return true; }

}  // namespace

NcclComm::NcclComm(std::unique_ptr<NcclCalls> calls, Comm& group, double deadline_seconds)
    : calls_(std::move(calls)), group_(group), deadline_(deadline_seconds) {
  std::string id = group_.leads() ? calls_->unique_id() : "";
  group_.broadcast(id);
  complete("starting NCCL", [&] { calls_->start(id, group_.rank(), group_.size()); }, at_once);
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

NcclComm::~NcclComm() {
  watcher_ = {};
  if (aborted_) return;
  try {
    complete("closing NCCL", [&] { calls_->finalize(); }, at_once);
    calls_->destroy();
  } catch (const std::exception& error) {
    log::write(log::Level::warning, error.what());  // the work is saved by now
  }
}

void NcclComm::sum(std::span<float> values) {
  const std::scoped_lock lock(mutex_);
  complete(summing, [&] { calls_->all_reduce(values); }, at_once);
  ++sums_;
}

void NcclComm::sum_doubles(std::span<double> values) {
  const std::scoped_lock lock(mutex_);
  complete(summing, [&] { calls_->all_reduce_doubles(values); }, at_once);
  ++sums_;
}

void NcclComm::await(const std::function<bool()>& done, std::uint64_t sums) {
  const std::scoped_lock lock(mutex_);
  complete(summing, [] {}, done);
  ended_sums_ = std::max(ended_sums_, sums);
}

// It counts ticks and not seconds, so that this process's own suspension is only one of them.
void NcclComm::watch(const std::stop_token& stop) {
  constexpr int ticks_to_deadline = 16;
  const std::chrono::duration<double> tick(deadline_ / ticks_to_deadline);
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex_);
  while (!alarm.wait_for(lock, stop, tick, [&] { return aborted_ || stop.stop_requested(); })) {
    if (ended_sums_ == sums_ || ++silent_ticks_ <= ticks_to_deadline) continue;
    // This ends the sum's kernel, which frees the blocked thread. Its next call here throws.
    aborted_ = overdue_ = true;
    calls_->abort();
  }
}

void NcclComm::complete(std::string_view operation, const std::function<void()>& begin,
                        const std::function<bool()>& done) {
  if (overdue_) throw_overdue(summing, deadline_);
  if (aborted_) throw CommError("NCCL was aborted after an earlier failure");
  silent_ticks_ = 0;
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
