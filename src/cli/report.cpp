#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "kan/core/log.hpp"
#include "kan/run/results.hpp"
#include "kan/run/run_folder.hpp"
#include "kan/run/status.hpp"

namespace kan::cli {
namespace {

/// Finished runs by where they are, once it is sure that they make one experiment.
class Merger {
 public:
  void add_folder(const Path& out, bool may_be_missing) {
    if (may_be_missing && !exists(experiment_file(out))) {
      log::warn("no experiment has started in {}, so it is left out", show(out));
      return;
    }
    for (const RunProgress& run : read_progress(out).runs) {
      if (run.status.state == "finished") continue;
      log::warn("{} is unfinished, and left out", show(RunFolder(out, run.id).path()));
    }
    for (const RunId& id : RunFolder::list(out)) {
      const RunFolder folder(out, id);
      if (auto result = folder.result()) add_run(folder.path(), std::move(*result));
    }
  }

  [[nodiscard]] const std::vector<RunResult>& results() const { return results_; }

 private:
  void add_run(const Path& place, RunResult result) {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (equivalent(places_[i], place)) return;
      Names found = differences(results_[i].identity, result.identity);
      if (results_[i].identity.id == result.identity.id)
        found.emplace_back("both are the same run");
      if (!found.empty()) {
        throw InputError("{} and {} cannot be merged: {}. Report them separately", show(places_[i]),
                         show(place), fmt::join(found, "; "));
      }
    }
    places_.push_back(place);
    results_.push_back(std::move(result));
  }

  std::vector<Path> places_;
  std::vector<RunResult> results_;
};

}  // namespace

int report(const Job& job, const std::vector<std::string>& folders, const std::string& output) {
  together(job.world(), [&] {
    if (!job.world().leads()) return;
    Merger merger;
    for (const std::string& folder : folders) merger.add_folder(folder, folders.size() > 1);
    if (merger.results().empty()) {
      throw InputError("no run has finished yet; kan_dist status shows how far they are");
    }
    if (!output.empty()) {
      make_folder(output);
      write_file(Path(output) / "results.json", results_json(merger.results()));
    }
    print(results_table(merger.results()));
  });
  return 0;
}

}  // namespace kan::cli
