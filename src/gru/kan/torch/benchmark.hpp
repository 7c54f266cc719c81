#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "gru/shards.hpp"
#include "model/learning/task.hpp"

namespace kan {

class Engine;

/// Real tokens a second over the whole group, by what was timed: "mcl" (half of the units closed,
/// as in KAN), "ncl" (all open), "ac", "predict" and "ac_validation".
using Speeds = std::map<std::string, double>;

/// This rank's part of the batches that `measure_speeds` trains on.
std::vector<Shard> benchmark_shards(const Task& task, const Settings& settings, int steps, int rank,
                                    int ranks);

/// Times whole training steps on the task's training split, and evaluation on its dev split, each
/// after a warm-up. Collective in the engine's group; `line_up` is called at each clock's start and
/// end.
Speeds measure_speeds(Engine& engine, const Task& task, const Settings& settings, int steps,
                      const std::function<void()>& line_up);

/// GFLOP/s on a 2048-cubed product, by each library that LibTorch brings for the engine's device.
std::map<std::string, double> measure_sgemm(Engine& engine, int threads);

}  // namespace kan
