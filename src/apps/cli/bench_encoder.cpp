#include "apps/cli/inputs.hpp"
#include "base/json.hpp"
#include "clients/learner.hpp"
#include "experiment/plan.hpp"

namespace kan::cli {
namespace {

struct Sample {
  Names texts;
  Documents documents;
};

/// Training reviews, drawn evenly from all the tasks.
Sample draw(Settings settings, std::size_t reviews, const Pretrained& pretrained) {
  settings.load({{"experiment.first_sequence", "0"}, {"experiment.sequences", "1"}}, "bench");
  const TaskOrders tasks(settings);
  const std::set<std::string> names = tasks.used();
  Sample sample;
  for (std::size_t done = 0; const std::string& name : names) {
    const std::vector<Review> all = tasks.sources.at(name)().train.reviews;
    Random random(Key().with("bench").with(name));
    for (const std::size_t end = reviews * ++done / names.size(); sample.texts.size() < end;) {
      const std::string& text = sample.texts.emplace_back(all[random.below(all.size())].text);
      sample.documents.add(pretrained.tokenise(text).tokens, 0);
    }
  }
  return sample;
}

void export_sample(const Path& path, const Sample& sample, const Pretrained& pretrained) {
  Json json{
      {"format", 1}, {"layers", pretrained.weights().shape().layers}, {"texts", sample.texts}};
  for (int i = 0; i < sample.documents.size(); ++i)
    json["tokens"].push_back(sample.documents.tokens(i));
  write_file(path, to_line(json));
}

/// Times what learning does with each row, up to the all-reduce of the sums.
int bench_encoder(const Job& job, const Settings& settings, const BenchArguments& bench) {
  constexpr std::size_t reviews_in_a_step = 16;
  Comm& world = job.world();
  world.set_deadline(loading_seconds);
  const EncodingTeam team = encoding_team(settings, world);
  std::shared_ptr<const Pretrained> pretrained;
  Sample sample;
  together(world, [&] {
    pretrained = pretrained_of(settings);
    sample = draw(settings, reviews_in_a_step * bench.steps, *pretrained);
    if (world.leads() && !bench.batches_file.empty())
      export_sample(bench.batches_file, sample, *pretrained);
  });
  Encoding encoding(pretrained, team, no_deadline);
  const SentenceEncoder& encoder = encoding.encoder();
  together(world,
           [&] { std::ignore = encoder.encode(std::span(sample.texts).first(reviews_in_a_step)); });

  const Stopwatch timing;
  analytic::add_up(sample.documents, 1, encoding, {"bench"});
  const auto tokens = static_cast<double>(sample.documents.total_tokens());
  const Json json{{"device", encoder.describe()},
                  {"synthetic", is_synthetic(settings.get<DataOptions>())},
                  {"ranks", world.size()},
                  {"threads", team.backend.threads},
                  {"reviews", sample.texts.size()},
                  {"tokens", sample.documents.total_tokens()},
                  {"encode_tokens_per_s", tokens / timing.seconds()}};
  return alone(job, [&] { print(bench.json ? to_line(json) : as_table(json)); });
}

}  // namespace

int bench(const Job& job, const SettingArguments& arguments, const BenchArguments& bench) {
  if (bench.adapt) return bench_adapting(job, arguments, bench);
  Settings settings = default_settings();
  together(job.world(), [&] { settings = layer(settings, arguments); });
  if (settings.get<DataOptions>().encoder.empty()) return bench_training(job, arguments, bench);
  return bench_encoder(job, settings, bench);
}

}  // namespace kan::cli
