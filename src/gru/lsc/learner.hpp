#pragma once

#include "base/settings.hpp"
#include "comm/comm.hpp"
#include "model/learning/learner.hpp"

namespace kan {

std::unique_ptr<Learner> make_lsc(const Settings& settings, Comm& group);

}  // namespace kan
