#pragma once

#include "comm/comm.hpp"
#include "gru/torch/learner.hpp"

/// How each method of gru/family.hpp learns.
namespace kan {

MakeMethod make_ewc, make_hat, make_joint, make_kan, make_kan_random, make_ncl, make_one, make_owm,
    make_srk;
std::unique_ptr<Learner> make_best(const Settings& settings, const std::shared_ptr<Engine>& engine);

/// Null for a learner that is no Method, or more than one.
MakeMethod* find_neural_method(const std::string& name);

std::unique_ptr<Learner> make_learner(const std::string& method, const Settings& settings,
                                      const std::shared_ptr<Engine>& engine);

}  // namespace kan
