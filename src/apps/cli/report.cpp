#include "experiment/report/report.hpp"

#include "apps/cli/commands.hpp"
#include "base/log.hpp"
#include "catalogue/settings.hpp"
#include "experiment/status.hpp"

namespace kan::cli {

int report(const Job& job, const std::vector<std::string>& folders, const std::string& output) {
  return alone(job, [&] {
    Collection collection;
    Path place = output;
    for (const std::string& folder : folders) {
      if (folders.size() > 1 && !exists(experiment_file(folder))) {
        collection.add_missing(folder);
        continue;
      }
      collection.add_folder(folder);
      if (place.empty()) place = folder;
    }
    for (const std::string& gap : collection.gaps()) log::warn("{}", gap);
    if (collection.runs().empty()) {
      throw InputError("no run has finished yet; kan_dist status shows how far they are");
    }
    print(report_text(collection, default_settings()));
    try {
      write_report(collection, default_settings(), place);
      if (output.empty()) {
        log::info("the report is {}", show(place / "report.html"));
      } else {
        write_file(place / "results.json", results_json(collection.runs()));
      }
    } catch (const std::runtime_error& error) {
      // Someone else's folder can still be read.
      if (!output.empty()) throw;
      log::warn("{}. Give -o a folder for report.html", error.what());
    }
  });
}

}  // namespace kan::cli
