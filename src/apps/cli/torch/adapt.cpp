#include "adapt/torch/adapt.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/cli/torch/commands.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "experiment/plan.hpp"

namespace kan::cli {
namespace {

TaskSources sources_of(const Settings& settings, const LearnArguments& files) {
  const auto reading = settings.get<ReadOptions>();
  const Path folder = settings.get<DataOptions>().dir;
  if (files.train.empty() && folder.empty())
    throw InputError("give --train FILE, or --data DIR for several tasks");
  if (files.train.empty()) return find_tasks(folder, reading, /*needs_test=*/false);
  return {{printable(unpacked_name(files.train).stem().string()), [files, reading] {
             TaskText text{.train = read_reviews(files.train, reading), .needs_test = false};
             if (!files.dev.empty()) text.dev = read_reviews(files.dev, reading);
             return text;
           }}};
}

/// With the first step's weights and gradients too, if they are few.
Json batches_json(const adapt::Inputs& inputs, const adapt::Speed& speed,
                  const Settings& settings) {
  constexpr std::size_t most_values = 2'000'000;
  const Documents& rows = inputs.pooled.train;
  const std::size_t width = inputs.start.centre.size();
  Json json{{"format", 1},
            {"layers", inputs.corpus.pretrained->options().layer},
            {"precision", speed.precision},
            {"settings", settings.spelled()},
            {"head",
             {{"weight", inputs.start.weight},
              {"bias", inputs.start.bias},
              {"centre", inputs.start.centre}}},
            {"spread", inputs.spread},
            {"loss", speed.first_step.real("loss")}};
  for (const std::vector<int>& batch : speed.batches) {
    Json& own = json["batches"].emplace_back();
    for (const int row : batch) {
      own["tokens"].push_back(rows.tokens(row));
      own["labels"].push_back(rows.label(row));
      own["anchors"].push_back(std::span(inputs.anchors).subspan(row * width, width));
    }
  }
  std::size_t values = 0;
  for (const auto& [path, value] : speed.first_step.entries()) {
    const auto* const array = std::get_if<Array<float>>(&value);
    values += array == nullptr ? 0 : array->values.size();
    if (array != nullptr && values <= most_values) json["first_step"][path] = array->values;
  }
  if (values > most_values) json.erase("first_step");
  return json;
}

}  // namespace

int adapt_encoder(const Job& job, const ModelArguments& model, const LearnArguments& files,
                  const Path& given, bool dry_run) {
  Comm& world = job.world();
  world.set_deadline(loading_seconds);
  const Settings settings = agreed_settings(job, default_settings(), model.settings);
  Path output = weakly_canonical(absolute(given));
  if (!output.has_filename()) output = output.parent_path();
  const auto device = choose_device(settings, world);
  std::unique_ptr<adapt::Inputs> inputs;
  together(world, [&] {
    inputs = std::make_unique<adapt::Inputs>(sources_of(settings, files), settings);
  });
  if (dry_run) {
    return alone(job, [&] {
      adapt::is_done(*inputs, output);
      log_audit(inputs->corpus);
      print(fmt::format("# Would adapt on {}.\n# Output folder: {}.logs\n\n{}", device->describe(),
                        show(output), settings.to_toml()));
    });
  }
  const adapt::Outcome outcome = adapt::adapt_encoder(*inputs, settings, output, *device, world);
  return alone(job, [&] {
    Json json{
        {"format", 1}, {"encoder", output.string()}, {"reviews", inputs->pooled.train.size()}};
    if (!outcome.was_done)
      json.update(
          {{"dev_accuracy", outcome.dev_accuracy}, {"dev_accuracy_before", inputs->dev_accuracy}});
    const std::string state = outcome.was_done
                                  ? "adapted already"
                                  : fmt::format("dev accuracy {:.4f}, from {:.4f} before",
                                                outcome.dev_accuracy, inputs->dev_accuracy);
    print(model.json
              ? to_line(json)
              : fmt::format("{}: {}. Give it to a new model as --encoder\n", show(given), state));
  });
}

int time_adapting(const Job& job, const SettingArguments& arguments, const BenchArguments& bench) {
  Comm& world = job.world();
  world.set_deadline(loading_seconds);
  const Settings settings = agreed_settings(job, default_settings(), arguments);
  const auto device = choose_device(settings, world);
  std::unique_ptr<adapt::Inputs> inputs;
  together(world, [&] {
    const TaskOrders tasks(settings);
    inputs =
        std::make_unique<adapt::Inputs>(tasks.first_of(tasks.orders.begin()->second), settings);
  });
  const adapt::Speed speed = adapt::measure_speed(*inputs, settings, bench.steps, *device, world);
  return alone(job, [&] {
    if (!bench.batches_file.empty())
      write_file(bench.batches_file, to_line(batches_json(*inputs, speed, settings)));
    const Json json{
        {"device", device->describe()}, {"precision", speed.precision},
        {"ranks", world.size()},        {"threads", device->threads()},
        {"steps", bench.steps},         {"adapt_tokens_per_s", speed.tokens / speed.seconds}};
    print(bench.json ? to_line(json) : as_table(json));
  });
}

}  // namespace kan::cli
