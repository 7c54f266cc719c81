#include "adapt/torch/adapt.hpp"
#include "adapt/torch/method.hpp"
#include "base/stopwatch.hpp"
#include "gru/torch/stepper.hpp"

namespace kan::adapt {

Speed measure_speed(Inputs& inputs, const Settings& settings, int steps, Device& device,
                    Comm& world) {
  const auto options = settings.get<AdaptOptions>();
  const Documents all = std::exchange(inputs.pooled.train, {});
  inputs.pooled.dev = {};
  Random random(Key().with("bench"));
  while (inputs.pooled.train.size() < (steps + 1) * options.batch_size) {
    const int row = random.below(all.size());
    inputs.pooled.train.add(all.tokens(row), all.label(row));
  }
  // The steps do not depend on where these come from, and so need nothing else of a GPU.
  inputs.study(make_cpu_team(settings.get<HardwareOptions>(), world));

  const Workbench bench(device, world);
  return explaining_failures([&] {
    Engine& engine = *bench.engine;
    const Documents& rows = inputs.pooled.train;
    const AdaptMethod method(settings, inputs, engine);
    Tensors tensors(engine);
    Tensors moments(engine);
    method.begin_task(tensors, {0, inputs.pooled, 1, Key()});
    const Phase phase = method.phases(tensors, 0).front();
    Stepper stepper(engine, tensors, phase, moments, options.step_size(), 0);
    const auto batches = make_batches(
        engine, rows, shard_epoch(rows, Key(), options.batch_size, world.rank(), world.size()));

    Speed speed{name_of(precision_for(settings, engine))};
    speed.first_step.nest("weights", tensors.save());
    speed.first_step.set_real("loss", stepper.sum_gradients(batches[0], {})().loss);
    for (std::size_t i = 0; const std::string& path : tensors.under(phase.trainable))
      speed.first_step.set("gradients/" + path,
                           to_array(engine.download(stepper.gradients()[i++])()));
    stepper.update();
    world.gather("");
    const Stopwatch timing;
    for (const Batch& batch : std::span(batches).subspan(1)) {
      stepper.sum_gradients(batch, {});
      stepper.update();
    }
    std::ignore = tensors.values("head/bias");
    speed.seconds = timing.seconds();
    for (const Shard& shard : shard_epoch(rows, Key(), options.batch_size, 0, 1)) {
      for (const int row : shard.documents)
        speed.tokens += speed.batches.empty() ? 0 : rows.length(row);
      speed.batches.push_back(shard.documents);
    }
    return speed;
  });
}

}  // namespace kan::adapt
