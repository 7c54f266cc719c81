#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "kan/core/hash.hpp"
#include "kan/core/log.hpp"
#include "kan/core/stop.hpp"
#include "kan/neural/catalogue.hpp"
#include "kan/neural/device.hpp"
#include "kan/report/report.hpp"
#include "kan/run/experiment.hpp"
#include "kan/run/orders.hpp"
#include "kan/run/run_folder.hpp"
#include "serve/best_config.hpp"

namespace kan::cli {
namespace {

// Small enough for a minute on two cores.
constexpr std::string_view demonstration = R"(
model.hidden = 64
train = { batch_size = 32, learning_rate = 0.003, max_epochs = 12, patience = 3 }
experiment = { methods = ["kan", "ncl", "one"], sequences = 4, out = "runs/demo" }
)";

constexpr std::string_view after_demonstration =
    R"(that was the demonstration. To train on the paper's real reviews:
  launch/fetch-data.sh
  launch/run.sh -np 8 --config configs/paper.toml --data data/amazon24 --vectors data/glove.840B.300d.zip
For your own reviews, see docs/data.md.)";

/// A folder's runs of best keep their settings, so that they resume when the built-in ones change.
Settings best_settings_for(const Path& out) {
  Settings settings = best_settings();
  for (const RunId& id : RunFolder::list(out)) {
    const RunFolder folder(out, id);
    const auto saved = id.method == "best" ? folder.identity() : std::nullopt;
    if (!saved) continue;
    for (const auto& [key, value] : saved->settings) {
      if (!decisive_settings(settings, id.method).contains(key)) continue;
      settings.load_toml(fmt::format("{} = {}", key, value), folder.path());
    }
    break;
  }
  return settings;
}

Settings choose_settings(SettingArguments arguments, const Comm& world) {
  const bool local_config = arguments.configs.empty() && exists(Path("kan.toml"));
  if (local_config) arguments.configs = {"kan.toml"};
  Settings settings = layer(default_settings(), arguments);
  if (local_config && world.leads()) log::info("using the settings in ./kan.toml");

  if (settings.names("experiment.methods") == Names{"best"}) {
    settings = layer(best_settings_for(settings.path("experiment.out")), arguments);
  }
  if (is_synthetic(settings)) {
    settings = default_settings();
    settings.load_toml(demonstration, "the demonstration");

    settings = layer(settings, arguments);
    log::set_label("[synthetic] ");
    if (world.leads())
      log::info("no data was given, so this is the built-in demonstration, on made-up reviews");
  }
  if (settings.names("experiment.methods").empty() || settings.path("experiment.out").empty()) {
    throw InputError(
        "experiment.methods or experiment.out is empty; give it a value or leave it out");
  }
  return settings;
}

RunIdentity identify(const RunId& id, const Names& order, const Settings& settings,
                     const Corpus& corpus) {
  RunIdentity identity;
  identity.id = id;
  for (const std::string& name : order) {
    const Task& task = corpus.tasks.at(name);
    identity.tasks.push_back({name, task.classes, task.fingerprint});
  }
  identity.settings = decisive_settings(settings, id.method);
  identity.synthetic = is_synthetic(settings);
  identity.vectors_fingerprint = corpus.vectors_fingerprint;
  identity.vectors_place = identity.synthetic ? std::string(demonstration_vectors)
                                              : canonical(settings.path("data.vectors")).string();
  return identity;
}

/// Loads the tasks that the sequences use into `corpus`, and returns the runs.
std::vector<RunRequest> load_runs(const Settings& settings, Corpus& corpus) {
  const TaskSources sources = open_tasks(settings);
  const int first = settings.integer("experiment.first_sequence");
  std::map<int, Names> orders;
  std::set<std::string> used;
  for (int sequence = first; sequence < first + settings.integer("experiment.sequences");
       ++sequence) {
    const Names& order = orders[sequence] = task_order(names_of(sources), settings, sequence);
    used.insert(order.begin(), order.end());
  }
  corpus = open_corpus(settings, sources, used);

  std::vector<RunRequest> requests;
  for (const std::string& method : settings.names("experiment.methods")) {
    const MethodEntry& entry = find_method(method);
    for (const auto& [sequence, order] : orders) {
      requests.push_back(
          {identify({method, sequence}, order, settings, corpus), entry.cost, entry.continual});
    }
  }
  return requests;
}

std::string fingerprint_of(const std::vector<RunRequest>& requests) {
  Hasher hasher;
  for (RunRequest request : requests) {
    request.identity.vectors_place.clear();
    hasher.add(to_json_text(request.identity));
  }
  return hasher.hex();
}

std::string describe_plan(const Experiment& experiment, const Device& device) {
  const Layout layout = preview_layout(experiment);
  std::string text =
      fmt::format("# Would train {}, on {}.\n", layout.describe(), device.describe());
  if (is_synthetic(experiment.settings)) text += "# The data are synthetic.\n";
  text += fmt::format("# Output folder: {}\n", show(experiment.settings.path("experiment.out")));
  std::vector<std::vector<int>> members(layout.group_sizes.size() + 1);
  for (int rank = 0; rank < layout.resources.ranks; ++rank)
    members[layout.group_of(rank)].push_back(rank);
  for (std::size_t group = 0; group < layout.group_sizes.size(); ++group) {
    text += fmt::format("#   group {}: ranks {}\n", group, members[group]);
  }
  for (const PlannedRun& run : layout.runs) {
    text += fmt::format("#   run {}: a group of {}\n", run.id.name(), run.group_size);
  }
  return text + "\n" + experiment.settings.to_toml();
}

}  // namespace

int train(const Job& job, const SettingArguments& arguments, bool dry_run) {
  Comm& world = job.world();
  Settings settings = default_settings();
  together(world, [&] {
    job.require_connected();
    settings = choose_settings(arguments, world);
  });
  world.set_deadline(std::max(loading_seconds, settings.real("run.deadline_seconds")));
  const auto device = choose_device(settings, world);

  Corpus corpus;
  Experiment experiment{
      settings,
      corpus,
      {},
      available_resources(settings, *device, world),
      [&](Comm& group) -> LearnerFactory {
        return [&, engine = device->open(corpus.table, group)](const std::string& method) {
          return make_learner(method, settings, engine);
        };
      }};

  // The demonstration shows sharding, which the planner would not choose for so small a job.
  Resources& resources = experiment.resources;
  if (is_synthetic(settings) && resources.group_size == 0 && resources.ranks > 2 &&
      resources.spare_ranks.empty()) {
    resources.group_size = 2;
  }
  together(world, [&] { experiment.requests = load_runs(settings, corpus); });
  require_agreement(world, fingerprint_of(experiment.requests), "data or settings");

  if (dry_run) {
    together(world, [&] {
      if (!world.leads()) return;
      log_audit(corpus);
      print(describe_plan(experiment, *device));
    });
    return 0;
  }
  if (world.leads()) log::info("using {}", device->describe());
  const Outcome outcome = run_experiment(experiment, job);
  if (outcome.stopped) throw Stopped();
  return alone(job, [&] {
    const Path& out = settings.path("experiment.out");
    Collection collection;
    collection.add_folder(out, outcome.results);
    print(report_text(collection, default_settings()));
    write_report(collection, default_settings(), out);
    log::info("report.html, results and models are in {}", show(out));
    if (is_synthetic(settings)) log::info("{}", after_demonstration);
  });
}

}  // namespace kan::cli
