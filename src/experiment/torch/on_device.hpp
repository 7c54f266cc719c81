#pragma once

#include "experiment/experiment.hpp"
#include "gru/torch/device.hpp"

namespace kan {

/// The parts of an experiment that compute.

/// Makes the learners of one thread's runs, which share an engine. Collective in `group`.
LearnerFactory open_lane(Device& device, const Plan& plan, Comm& group);

/// Where the reviews' vectors are kept until the experiment ends.
Path encoded_folder(const Plan& plan);
/// Encodes the reviews once for all the orders. Collective.
void encode_corpora(Device& device, Plan& plan, Comm& world);

/// Each order's first task adapts an encoder of its own, if the plan says so. Returns the encoders'
/// folders by task. Collective.
std::map<std::string, Path> adapt_to_first_tasks(Device& device, const Plan& plan, Comm& world);

}  // namespace kan
