#include "adapt/torch/adapt.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "adapt/adapted_folder.hpp"
#include "adapt/torch/method.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "encoder/encoder_name.hpp"
#include "gru/torch/learner.hpp"
#include "model/learning/update_folder.hpp"

namespace kan::adapt {
namespace {

/// An epoch takes many minutes on a CPU, so this also tells of the steps.
class Reporter final : public Supervisor {
 public:
  Reporter(UpdateSupervisor& update, bool speaks) : update_(update), speaks_(speaks) {}

  Requests poll(const Position& position) override {
    constexpr double interval_seconds = 20;
    ++steps_;
    if (speaks_ && since_report_.seconds() > interval_seconds) {
      const double seconds_a_step = since_report_.lap() / std::exchange(steps_, 0);
      log::info("epoch {}, step {} of {}; {} left of the epoch", position.epoch, position.step,
                position.steps, duration(seconds_a_step * (position.steps - position.step + 1)));
    }
    return update_.poll(position);
  }
  void record(const EpochRecord& epoch) override {
    if (epoch.best) best_dev = epoch.dev_accuracy;
    update_.record(epoch);
  }
  void checkpoint() override { update_.checkpoint(); }
  void last_checkpoint() override { update_.last_checkpoint(); }
  void training_ended() override { update_.training_ended(); }

  std::optional<double> best_dev;

 private:
  UpdateSupervisor& update_;
  bool speaks_;
  int steps_ = 0;
  Stopwatch since_report_;
};

/// Names come from files, and must stay text in Markdown.
std::string as_code(const std::string& text) {
  std::string code = printable(text);
  std::ranges::replace_if(code, [](char byte) { return byte == '`' || byte == '|'; }, '_');
  return "`" + code + "`";
}

std::string name_of(const Pretrained& encoder) {
  EncoderName name = EncoderName::parse(encoder.place());
  for (std::string* part : {&name.base, &name.update}) {
    if (Path(*part).is_absolute()) *part = Path(*part).filename();
  }
  return as_code(name.spelled());
}

std::string card_of(const Inputs& inputs, const Settings& settings) {
  const Pretrained& base = *inputs.corpus.pretrained;
  std::string card = fmt::format(
      "---\nlibrary_name: transformers\npipeline_tag: feature-extraction\n---\n\n# An adapted "
      "encoder\n\n"
      "This is {}, with its first {} fine-tuned by `kan_dist adapt`. The base's licence still "
      "applies.\n\n"
      "A text's vector is the mean of layer {}'s states, with {} before the text. Any later layers "
      "are "
      "unchanged, and were not trained to follow these.\n\n"
      "**The reviews below cannot be forgotten**: they are in the weights, which are as "
      "confidential as they are.\n\n"
      "| Task | Training reviews | Classes |\n| --- | --- | --- |\n",
      name_of(base), count_of(base.options().layer, "layer"), base.options().layer,
      base.options().prefix.empty() ? "nothing" : as_code(base.options().prefix));
  for (const auto& [name, task] : inputs.corpus.tasks)
    card += fmt::format("| {} | {} | {} |\n", as_code(name), task.train.size(),
                        as_code(fmt::format("{}", fmt::join(task.classes, ", "))));
  card += "\n```toml\n";
  for (const auto& [key, value] : settings.spelled(options_of<AdaptOptions, SeededOptions>()))
    card += fmt::format("{} = {}\n", key, value);
  card += "```\n";
  if (goal_of_adapted(base.folder()).empty() || !exists(base.folder() / "README.md")) return card;
  // Those reviews are in the weights too.
  const std::string earlier = read_file(base.folder() / "README.md");
  return card + "\n## Its base was adapted too\n\n" +
         earlier.substr(std::min(earlier.size(), earlier.find("This is ")));
}

void publish(const Pretrained& base, Adaptation adaptation, const Path& output) {
  // Inside the update's own folder, so that a failure leaves nothing else.
  const Path draft = Path(output).concat(".unfinished") / "draft";
  remove_all(draft);
  make_folder(draft);
  write_adapted(base, std::move(adaptation), draft);
  std::filesystem::rename(draft, output);
}

}  // namespace

bool is_done(const Inputs& inputs, const Path& output) {
  if (!exists(output) || (is_directory(output) && is_empty(output))) return false;
  if (is_directory(output) && goal_of_adapted(output) == inputs.goal) return true;
  throw InputError(
      "{} exists, and models may depend on it; give `output` another name, or remove it",
      show(output));
}

Outcome adapt_encoder(Inputs& inputs, const Settings& settings, const Path& output, Device& device,
                      Comm& world) {
  UpdateFolder folder(
      output, goal_of_adapted, "",
      {.id = {"adapt"}, .tasks = {{"adapting", inputs.pooled.classes, inputs.goal}}});
  bool done = false;
  together(world, [&] { done = is_done(inputs, output); });
  require_agreement(world, inputs.goal + (done ? "done" : ""), "data, settings or output folder");
  together(world, [&] {
    if (!world.leads()) return;
    done ? UpdateFolder::conclude(output, goal_of_adapted) : folder.lock();
    if (done) return;
    log_audit(inputs.corpus);
    if (UpdateFolder::has_checkpoint_from(output, "") && folder.load().empty()) {
      log::warn(
          "{}.unfinished holds a checkpoint of other data or settings, so this starts afresh. "
          "Until this job ends, that one's command still resumes it",
          show(output));
    }
  });
  if (done) return {.was_done = true};
  inputs.study(device.encoding_team(world));

  const Workbench bench(device, world);
  auto made = explaining_failures(
      [&] { return std::make_unique<AdaptMethod>(settings, inputs, *bench.engine); });
  const AdaptMethod& method = *made;
  const auto learner = make_neural_learner(std::move(made), for_fit(settings), bench.engine);
  UpdateSupervisor supervisor(*learner, folder, settings.get<JobOptions>(), world);
  supervisor.resume();
  Reporter reporter(supervisor, world.leads());
  learner->learn(inputs.pooled, 0, Key(settings.get<SeededOptions>().seed).with("adapt"), reporter);
  const Documents& dev = inputs.pooled.dev;
  const double after =
      reporter.best_dev ? *reporter.best_dev : accuracy(learner->predict(0, dev), dev);

  const double before = inputs.dev_accuracy;
  // More than a standard error of so many reviews.
  if (world.leads() && before - after > std::sqrt(after * (1 - after) / dev.size())) {
    log::warn("{}", worded("adapting lowered dev accuracy from {:.4f} to {:.4f}; keep to the old "
                           "encoder, or try a lower `adapt.learning_rate`",
                           before, after));
  }

  const State tensors = learner->save().extract(tensors_group);
  world.set_deadline(no_deadline);
  together(world, [&] {
    if (!world.leads()) return;
    folder.commit([&] {
      publish(*inputs.corpus.pretrained,
              {method.encoder().layers(tensors),
               settings.get<AdaptOptions>().rank > 0 ? tensors : State(), inputs.goal,
               card_of(inputs, settings)},
              output);
    });
  });
  return {.dev_accuracy = after};
}

}  // namespace kan::adapt
