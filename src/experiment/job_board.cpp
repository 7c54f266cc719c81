#include "experiment/job_board.hpp"

#include <random>

#include "base/stop.hpp"

namespace kan {
namespace {

// The ranks of a job that has just been killed take a moment to go.
constexpr double patience_seconds = 4;

}  // namespace

JobBoard::JobBoard(const Path& out, Comm& world) {
  const Path folder = out / ".job";
  std::string name = fmt::format("{:08x}", std::random_device()());
  world.broadcast(name);
  markers_ = folder / "notes" / name;
  together(world, [&] {
    if (world.leads()) take_over(out);
  });
  together(world, [&] {
    if (!exists(markers_)) {
      throw InputError(
          "{} is not the folder that rank 0 sees; put `experiment.out` on a shared file system",
          show(out));
    }
    rank_lock_.emplace(folder / "ranks.lock");
    std::ignore = rank_lock_->acquire(patience_seconds, FileLock::Mode::shared);
  });
}

void JobBoard::take_over(const Path& out) {
  const Path folder = out / ".job";
  make_folder(folder);
  // Any rank of an earlier job may outlive its rank 0, and still write.
  if (!job_lock_.emplace(folder / "job.lock").acquire(patience_seconds) ||
      FileLock(folder / "ranks.lock").acquire(patience_seconds) == FileLock::Outcome::busy) {
    throw InputError(
        "another job is using {}; wait for it, stop it, or choose another `experiment.out`",
        show(out));
  }
  remove_all(folder / "notes");
  make_folder(markers_);
}

bool JobBoard::claim(const RunId& run) const {
  return create_exclusively(markers_ / fmt::format("{}.{}", run.method, run.sequence));
}

bool JobBoard::stopping() const {
  if (!exists(markers_)) {
    throw Error("{} is gone: the output folder was removed, or another job has taken it over",
                show(markers_));
  }
  if (stop_requested()) create_exclusively(markers_ / "stop");
  return exists(markers_ / "stop");
}

}  // namespace kan
