#include <fmt/ranges.h>

#include <algorithm>

#include "apps/cli/inputs.hpp"
#include "apps/cli/torch/commands.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "clients/learner.hpp"
#include "experiment/experiment.hpp"
#include "experiment/report/report.hpp"
#include "experiment/torch/on_device.hpp"
#include "gru/torch/device.hpp"

namespace kan::cli {
namespace {

// Small enough for a minute on two cores. A method's recipe goes between the two.
constexpr std::string_view demonstration_training = R"(
model.hidden = 64
train = { batch_size = 32, learning_rate = 0.003, max_epochs = 12, patience = 3 }
)";
constexpr std::string_view demonstration_experiment =
    R"(experiment = { methods = ["kan", "ncl", "one"], sequences = 4, out = "runs/demo" })";

constexpr std::string_view after_demonstration =
    R"(that was the demonstration. To train on the paper's real reviews:
  launch/fetch-data.sh
  launch/run.sh -np 8 --config configs/paper.toml --data data/amazon24 --vectors data/glove.840B.300d.zip
For your own reviews, see docs/data.md.)";

std::unique_ptr<Plan> choose_plan(SettingArguments arguments, const Comm& world) {
  const bool local_config = arguments.configs.empty() && exists(Path("kan.toml"));
  if (local_config) arguments.configs = {"kan.toml"};
  Settings base = default_settings();
  const auto data = layer(base, arguments).get<DataOptions>();
  if (!data.encoder.empty() && data.vectors.empty())
    base.set("experiment.methods", default_method(/*has_vectors=*/false), "the default");
  if (local_config && world.leads()) log::info("using the settings in ./kan.toml");
  if (!is_synthetic(data)) return std::make_unique<Plan>(base, overrides_from(arguments));

  log::set_label("[synthetic] ");
  if (world.leads())
    log::info("no data was given, so this is the built-in demonstration, on made-up reviews");
  base.load_toml(demonstration_training, "the demonstration");
  return std::make_unique<Plan>(base, [&](Settings settings) {
    settings.load_toml(demonstration_experiment, "the demonstration");
    if (!data.encoder.empty())
      settings.set("experiment.methods", default_method(/*has_vectors=*/false), "the default");
    return layer(std::move(settings), arguments);
  });
}

std::string describe_plan(const Experiment& experiment, const Device& device) {
  const Layout layout = preview_layout(experiment);
  std::string text =
      fmt::format("# Would train {}, on {}.\n", layout.describe(), device.describe());
  if (experiment.plan.runs[0].identity.synthetic) text += "# The data are synthetic.\n";
  text += fmt::format("# Output folder: {}\n", show(experiment.plan.experiment.out));
  std::vector<std::vector<int>> members(layout.group_sizes.size() + 1);
  for (int rank = 0; rank < layout.resources.ranks; ++rank)
    members[layout.group_of(rank)].push_back(rank);
  for (std::size_t group = 0; group < layout.group_sizes.size(); ++group) {
    text += fmt::format("#   group {}: ranks {}\n", group, members[group]);
  }
  for (const PlannedRun& run : layout.runs) {
    text += fmt::format("#   run {}: a group of {}\n", run.id.name(), run.group_size);
  }
  return text + "\n" + experiment.plan.to_toml();
}

}  // namespace

int train_experiment(const Job& job, const SettingArguments& arguments, bool dry_run) {
  Comm& world = job.world();
  std::unique_ptr<Plan> plan;
  together(world, [&] {
    job.require_connected();
    plan = choose_plan(arguments, world);
  });
  const bool synthetic = is_synthetic(plan->shared.get<DataOptions>());
  world.set_deadline(std::max(loading_seconds, plan->job.deadline_seconds));
  const auto device = choose_device(plan->shared, world);

  Resources resources{.ranks = world.size(),
                      .group_size = plan->job.group_size,
                      .runs_per_rank = plan->job.runs_per_rank};
  device->advise(resources);
  // The demonstration shows sharding, which the planner would not choose for so small a job.
  if (synthetic && resources.group_size == 0 && resources.ranks > 2 &&
      resources.spare_ranks.empty()) {
    resources.group_size = 2;
  }
  const auto adapted =
      dry_run ? std::map<std::string, Path>() : adapt_to_first_tasks(*device, *plan, world);
  together(world, [&] { plan->load(adapted); });
  for (RunRequest& run : plan->runs) {
    if (family_of(run.identity.id.method).reads_encoder)
      run.identity.precision = name_of(device->encoder_precision());
  }
  require_agreement(world, plan->fingerprint(), "data or settings");
  const Experiment experiment{*plan, resources,
                              [&](Comm& group) { return open_lane(*device, *plan, group); },
                              [&] { encode_corpora(*device, *plan, world); }};

  if (dry_run) {
    together(world, [&] {
      if (!world.leads()) return;
      for (const Corpus& corpus : plan->corpora) log_audit(corpus);
      print(describe_plan(experiment, *device));
    });
    return 0;
  }
  if (world.leads()) log::info("using {}", device->describe());
  const Outcome outcome = run_experiment(experiment, job);
  if (outcome.stopped) throw Stopped();
  return alone(job, [&] {
    const Path& out = plan->experiment.out;
    if (!plan->job.keep_encoded && plan->reads_encoder())
      analytic::remove_encoded(encoded_folder(*plan));
    Collection collection;
    collection.add_folder(out, outcome.results);
    print(report_text(collection, default_settings()));
    write_report(collection, default_settings(), out);
    log::info("report.html, results and models are in {}", show(out));
    if (synthetic) log::info("{}", after_demonstration);
  });
}

}  // namespace kan::cli
