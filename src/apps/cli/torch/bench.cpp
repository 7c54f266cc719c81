#include <algorithm>
#include <barrier>
#include <future>

#include "apps/cli/commands.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/cli/torch/commands.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "experiment/plan.hpp"
#include "gru/kan/torch/benchmark.hpp"
#include "gru/torch/device.hpp"
#include "gru/vectors/synthetic.hpp"

namespace kan::cli {
namespace {

/// One task made of equal parts of all, so that the lengths are the whole corpus's.
Task mix(const Corpus& corpus) {
  Task mixed;
  mixed.classes = {"first", "other"};
  const auto stride = static_cast<int>(corpus.tasks.size());
  for (const auto& entry : corpus.tasks) {
    for (const auto split : {&Task::train, &Task::dev}) {
      const Documents& from = entry.second.*split;
      for (int i = 0; i < from.size(); i += stride) {
        (mixed.*split).add(from.tokens(i), std::min(from.label(i), 1));
      }
    }
  }
  return mixed;
}

Corpus load(Settings settings) {
  const auto text = settings.get<TextOptions>();
  if (is_synthetic(settings.get<DataOptions>())) return synthetic_timing_corpus(text.max_tokens);
  settings.load({{"experiment.first_sequence", "0"}, {"experiment.sequences", "1"}}, "bench");
  return TaskOrders(settings).load(settings, text);
}

Json batch_json(const Documents& documents, const std::vector<int>& chosen) {
  Json batch;
  for (const int document : chosen) {
    batch["tokens"].push_back(documents.tokens(document));
    batch["labels"].push_back(documents.label(document));
  }
  return batch;
}

void export_batches(const Path& path, const Task& task, const EmbeddingTable& table,
                    const std::vector<Shard>& batches) {
  Json json{{"format", 1}, {"words", table.rows()}, {"width", table.width}};
  for (const Shard& batch : batches)
    json["train"].push_back(batch_json(task.train, batch.documents));
  json["dev"] = batch_json(task.dev, shard_evaluation(task.dev, SIZE_MAX, 0, 1).at(0).documents);
  write_file(path, json.dump());
}

/// The total of `lanes` benchmarks that run side by side, as the runs on one GPU do.
Speeds measure_lanes(int lanes, const Job& job,
                     const std::function<std::shared_ptr<Engine>()>& open,
                     const std::function<Speeds(Engine&, const std::function<void()>&)>& measure) {
  std::barrier line(lanes, [&]() noexcept {
    try {
      job.world().gather("");
    } catch (const std::exception& error) {
      job.fail(error);
    }
  });
  std::vector<std::future<Speeds>> running(lanes);
  for (auto& lane : running) {
    lane = std::async(std::launch::async, [&] {
      std::shared_ptr<Engine> engine;  // outlives a failure, since closing it may wait for others
      try {
        engine = open();
        return measure(*engine, [&] { line.arrive_and_wait(); });
      } catch (const std::exception& error) {
        job.fail(error);
      }
    });
  }
  Speeds total;
  for (auto& lane : running) {
    for (const auto& [name, speed] : lane.get()) total[name] += speed;
  }
  return total;
}

/// The groups' speeds added up, on every rank.
Speeds total_over_groups(const Speeds& own, bool leads_group, Comm& world) {
  std::vector<float> values;
  for (const auto& entry : own)
    values.push_back(leads_group ? static_cast<float>(entry.second) : 0);
  world.sum(values);
  Speeds total;
  for (const auto& entry : own) total.emplace(entry.first, values[total.size()]);
  return total;
}

}  // namespace

int time_training(const Job& job, const SettingArguments& arguments, const BenchArguments& bench) {
  Comm& world = job.world();
  Settings settings = default_settings();
  together(world, [&] { settings = layer(settings, arguments); });
  const auto device = choose_device(settings, world);
  Corpus corpus;
  Task task;
  together(world, [&] {
    corpus = load(settings);
    task = mix(corpus);
    if (world.leads() && !bench.batches_file.empty()) {
      export_batches(bench.batches_file, task, corpus.table,
                     benchmark_shards(task, settings, bench.steps, 0, 1));
    }
  });

  const auto options = settings.get<JobOptions>();
  const int asked = options.group_size;
  const Layout layout = plan_layout({}, {world.size(), asked > 0 ? asked : world.size()});
  world.set_deadline(options.deadline_seconds);
  const auto group = world.split(layout.group_of(world.rank()));
  const int lanes = layout.group_sizes.front() == 1 ? std::max(1, options.runs_per_rank) : 1;
  const Speeds own = measure_lanes(
      lanes, job, [&] { return device->open(corpus.table, *group); },
      [&](Engine& engine, const auto& line_up) {
        return measure_speeds(engine, task, settings, bench.steps, line_up);
      });
  const Speeds speeds = total_over_groups(own, group->leads(), world);

  together(world, [&] {
    if (!world.leads()) return;
    Json json{
        {"device", device->describe()}, {"synthetic", is_synthetic(settings.get<DataOptions>())},
        {"ranks", world.size()},        {"groups", layout.group_sizes.size()},
        {"runs_per_rank", lanes},       {"threads", device->threads()},
        {"steps", bench.steps}};
    for (const auto& [name, speed] : speeds) json[name + "_tokens_per_s"] = speed;
    const auto alone = make_local_comm();
    const auto engine = device->open(corpus.table, *alone);
    json["gru"] =
        name_of_gru(*engine, {corpus.table.width, settings.get<TrainingOptions>().hidden});
    double best = 0;
    for (const auto& [library, rate] : measure_sgemm(*engine, device->threads())) {
      json[library + "_gflops"] = rate;
      best = std::max(best, rate);
    }
    json["sgemm_gflops"] = best;
    print(bench.json ? to_line(json) : as_table(json));
  });
  return 0;
}

}  // namespace kan::cli
