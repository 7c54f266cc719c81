#include "experiment/run_folder.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "model/schema.hpp"

namespace kan {

std::vector<RunId> RunFolder::list(const Path& out) {
  std::vector<RunId> runs;
  std::error_code unreadable;
  for (const auto& method : std::filesystem::directory_iterator(out, unreadable)) {
    for (const auto& run : std::filesystem::directory_iterator(method, unreadable)) {
      const auto sequence = parse_number<int>(run.path().filename().string());
      if (!sequence || !run.is_directory()) continue;
      const RunId id{method.path().filename().string(), *sequence};
      if (out / id.name() == run.path() && !id.method.starts_with('.')) runs.push_back(id);
    }
  }
  std::ranges::sort(runs);
  return runs;
}

void RunFolder::save_checkpoint(Checkpoint checkpoint) const {
  write_checkpoint(newest(), std::move(checkpoint), older());
}

std::optional<Checkpoint> RunFolder::load_checkpoint() const {
  if (!exists(newest())) return std::nullopt;
  return read_checkpoint(newest());
}

std::optional<Checkpoint> RunFolder::recover_checkpoint() const {
  std::string damage;
  for (const Path& path : {newest(), older()}) {
    if (!exists(path)) continue;
    try {
      Checkpoint checkpoint = read_checkpoint(path);
      if (!damage.empty()) log::warn("{}resuming from {}", damage, show(path));
      // Otherwise the next save would replace the sound file with the damaged one.
      if (path == older()) rename(older(), newest());
      return checkpoint;
    } catch (const DamagedFile& error) {
      damage += fmt::format("{}; ", error.what());
    }
  }
  if (damage.empty()) return std::nullopt;
  throw InputError(
      "{}no sound checkpoint is left. Restore one, or delete {} to start that run again", damage,
      show(path_));
}

void RunFolder::finish(const RunResult& result, State learner) const {
  State sums = learner.extract(sums_group);
  save_model(path_ / "model.h5",
             {result.identity, result.lineage, std::move(learner), std::move(sums)});
  write_file(result_file(), to_json_text(result));
  tidy();
}

std::optional<RunResult> RunFolder::result() const {
  if (!finished()) return std::nullopt;
  auto result = read_record<RunResult>(result_file());
  if (result.accuracy.size() != result.identity.tasks.size()) {
    throw InputError("{} lacks some tasks; restore it, or delete it to redo that run",
                     show(result_file()));
  }
  return result;
}

std::optional<RunIdentity> RunFolder::identity() const {
  try {
    if (const auto finished = result()) return finished->identity;
    if (const auto checkpoint = load_checkpoint()) return checkpoint->result.identity;
  } catch (const InputError& error) {
    log::detail("{}", error.what());  // resuming the run reports it, or recovers
  }
  return std::nullopt;
}

void RunFolder::tidy() const {
  remove_temporaries(path_);
  if (finished()) {
    remove(older());
    remove(newest());
  }
}

}  // namespace kan
