#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "comm/comm.hpp"
#include "encoder/encoding_team.hpp"
#include "kernels/gru.hpp"
#include "model/learning/resources.hpp"
#include "model/learning/task.hpp"

namespace kan {

class Engine;

/// The hardware that one rank trains on.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual int threads() const { return 1; }

  /// Tells the planner how this hardware is best shared.
  virtual void advise(Resources& /*resources*/) const {}

  /// An engine for the calling thread, which alone may use it. Collective in `group`.
  /// The table and the group must outlive it.
  virtual std::shared_ptr<Engine> open(const EmbeddingTable& table, Comm& group) = 0;

  [[nodiscard]] virtual Precision encoder_precision() const = 0;
  /// For running a pretrained encoder on the calling thread. Collective.
  virtual EncodingTeam encoding_team(Comm& world) = 0;
};

// Engine's own members, for files that do without LibTorch.
Comm& group_of(const Engine& engine);
std::string name_of_gru(Engine& engine, const GruShape& shape);
void use_table(Engine& engine, const EmbeddingTable& table);

/// Sets variables that CUDA and NCCL read as they start, unless the user has. Call it before any
/// thread or MPI starts.
void prepare_cuda_environment();

/// Follows run.device. Collective; throws SharedFailure if the hardware is not there.
std::unique_ptr<Device> choose_device(const Settings& settings, Comm& world);

}  // namespace kan
