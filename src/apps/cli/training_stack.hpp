#pragma once

#include <span>

#include "comm/job.hpp"
#include "infer/layers/classifier.hpp"
#include "train/encoding_team.hpp"
#include "update/start.hpp"

/// kan_dist is linked twice. The trainer has LibTorch and MPI, and defines these functions and the
/// commands that train. The front program has neither: there they start the trainer in its place,
/// with the same arguments (hand_over.cpp).
namespace kan::cli {

std::unique_ptr<Job> join_job(std::span<char*> arguments);

/// Returns only in the trainer.
void require_training_stack();

/// Follows run.device and run.encoder. Collective.
EncodingTeam make_torch_team(const Settings& settings, Comm& world);
UpdateReport update_by_training(UpdateStart start, Comm& world);

std::unique_ptr<Classifier> make_torch_method(const std::string& method, const Settings& settings,
                                              const State& learner, int width);
std::unique_ptr<Classifier> make_torch_doc(const Settings& settings, const State& model);

}  // namespace kan::cli
