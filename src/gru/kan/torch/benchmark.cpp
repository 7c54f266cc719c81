#include "gru/kan/torch/benchmark.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/mkldnn_linear.h>
#include <ATen/ops/mm.h>

#include <algorithm>

#include "base/stopwatch.hpp"
#include "gru/torch/evaluation.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/stepper.hpp"

namespace kan {
namespace {

class Benchmark {
 public:
  Benchmark(Engine& engine, const Task& task, const Settings& settings, int steps,
            const std::function<void()>& line_up)
      : engine_(engine), task_(task), settings_(settings), steps_(steps), line_up_(line_up) {}

  [[nodiscard]] double training(const Tensors& tensors, const Phase& phase) const {
    const auto options = settings_.get<TrainingOptions>();
    Tensors moments(engine_);
    Stepper stepper(engine_, tensors, phase, moments, options.learning_rate, 0);
    const Comm& group = engine_.group();
    const auto shards = benchmark_shards(task_, settings_, steps_, group.rank(), group.size());
    // As in the peer, and in training after its first epoch, packing is not waited for.
    const std::vector<Batch> batches = make_batches(engine_, task_.train, shards, options.dropout);
    const auto train = [&](std::span<const Batch> some) {
      std::function<StepReport()> report;
      for (const Batch& batch : some) {
        const auto earlier = std::exchange(report, stepper.sum_gradients(batch, {}));
        stepper.update();
        if (earlier) earlier();
      }
      engine_.download(tensors[tensors.under(phase.trainable).back()])();
    };
    // A GPU captures its graphs on first meeting each shape, so it warms up on every batch.
    const std::size_t warm_up = engine_.table().is_cpu() ? std::min(steps_, 3) : steps_;
    train(std::span(batches).first(warm_up));

    std::size_t tokens = 0;
    for (const Shard& whole : benchmark_shards(task_, settings_, steps_, 0, 1)) {
      for (const int document : whole.documents) tokens += task_.train.length(document);
    }
    return rate(tokens, [&] { train(batches); });
  }

  [[nodiscard]] double evaluation(const Phase& phase) const {
    const Evaluation dev(engine_, task_.dev);
    const auto once = [&] { return dev.logits(phase.validation_logits); };
    once();
    return rate(task_.dev.total_tokens(), once);
  }

 private:
  template <typename Work>
  [[nodiscard]] double rate(std::size_t tokens, const Work& work) const {
    line_up_();
    const Stopwatch stopwatch;
    work();
    // The clock runs until the slowest is done, so that side-by-side rates can be added.
    line_up_();
    return static_cast<double>(tokens) / stopwatch.seconds();
  }

  Engine& engine_;
  const Task& task_;
  const Settings& settings_;
  int steps_;
  const std::function<void()>& line_up_;
};

}  // namespace

std::vector<Shard> benchmark_shards(const Task& task, const Settings& settings, int steps, int rank,
                                    int ranks) {
  std::vector<Shard> shards;
  for (int epoch = 0; std::ssize(shards) < steps; ++epoch) {
    const auto more = shard_epoch(task.train, Key().with("benchmark").with(epoch),
                                  settings.get<TrainingOptions>().batch_size, rank, ranks);
    shards.insert(shards.end(), more.begin(), more.end());
  }
  shards.resize(steps);
  return shards;
}

Speeds measure_speeds(Engine& engine, const Task& task, const Settings& settings, int steps,
                      const std::function<void()>& line_up) {
  const auto method = make_kan(settings);
  Tensors tensors(engine);
  for (const int index : {0, 1}) {
    method->begin_task(tensors,
                       {index, task, static_cast<int>(engine.table().size(1)), Key(index)});
  }
  // The first task's mask is all ones, as N-CL's is; the second's is what AC leaves.
  const Phase open_main = method->phases(tensors, 0).front();
  const Phase accessibility = method->phases(tensors, 1).front();
  const Phase main = method->phases(tensors, 1).back();

  const Benchmark benchmark(engine, task, settings, steps, line_up);
  Speeds speeds;
  speeds["ncl"] = benchmark.training(tensors, open_main);
  speeds["ac"] = benchmark.training(tensors, accessibility);
  speeds["ac_validation"] = benchmark.evaluation(accessibility);
  accessibility.finish();
  speeds["mcl"] = benchmark.training(tensors, main);
  speeds["predict"] = benchmark.evaluation(main);
  return speeds;
}

std::map<std::string, double> measure_sgemm(Engine& engine, int threads) {
  constexpr std::int64_t side = 2048;
  const at::Tensor matrix = engine.upload(uniform_tensor({side, side}, 1, Key()));
  const auto best_rate = [&](const auto& multiply) {
    double best = 0;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Stopwatch stopwatch;
      multiply();
      best = std::max(best, 2e-9 * side * side * side / stopwatch.seconds());
    }
    return best;
  };

  at::set_num_threads(threads);
  std::map<std::string, double> rates;
  at::Tensor product = matrix.clone();
  const char* const host_library = at::hasMKL() ? "mkl" : "blas";
  rates[matrix.is_cpu() ? host_library : "cublas"] = best_rate([&] {
    at::mm_out(product, matrix, matrix);
    engine.download(product[0][0])();
  });
  if (matrix.is_cpu() && at::hasMKLDNN()) {
    const at::Tensor opaque = matrix.to_mkldnn();
    rates["onednn"] = best_rate([&] { at::mkldnn_linear(opaque, opaque); });
  }
  at::set_num_threads(1);
  return rates;
}

}  // namespace kan
