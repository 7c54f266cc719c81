#include "model/learning/checkpointer.hpp"

namespace kan {

bool Checkpointer::due() {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    wait();
  // A request takes effect two steps after it is made, and the next chance is a step away.
  const double lead_time = 3 * since_step_.lap();
  return since_save_.seconds() + lead_time >= interval_seconds_;
}

void Checkpointer::start(std::function<void()> write) {
  wait();
  writing_ = std::async(std::launch::async, std::move(write));
  since_save_.lap();
  since_step_.lap();
}

void Checkpointer::wait() {
  if (writing_.valid()) writing_.get();
}

}  // namespace kan
