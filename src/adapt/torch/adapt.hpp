#pragma once

#include "adapt/torch/inputs.hpp"
#include "gru/torch/device.hpp"

/// Fine-tuning a pretrained encoder, which is then frozen again.
namespace kan::adapt {

struct Outcome {
  bool was_done = false;  ///< the folder already held this very result
  double dev_accuracy = 0;
};

/// Throws InputError unless `output` is free, or holds what these inputs would give; then it is
/// true.
bool is_done(const Inputs& inputs, const Path& output);

/// Writes the folder `output`, in one rename. Collective, and it resumes.
Outcome adapt_encoder(Inputs& inputs, const Settings& settings, const Path& output, Device& device,
                      Comm& world);

struct Speed {
  std::string precision;
  double tokens = 0;
  double seconds = 0;
  std::vector<std::vector<int>>
      batches;       ///< the training rows of each step, the untimed first among them
  State first_step;  ///< its "loss", "weights" and "gradients"
};

/// Times whole steps, on only as many reviews as they need. Collective.
Speed measure_speed(Inputs& inputs, const Settings& settings, int steps, Device& device,
                    Comm& world);

}  // namespace kan::adapt
