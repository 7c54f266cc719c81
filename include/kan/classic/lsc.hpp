#pragma once

#include <memory>
#include <vector>

#include "kan/comm/comm.hpp"
#include "kan/core/settings.hpp"
#include "kan/run/learner.hpp"

namespace kan {

std::vector<Option> lsc_options();

/// Lifelong sentiment classification (Chen, Ma and Liu 2015): naive Bayes whose counts start from
/// those of all past tasks. It reads Documents::words.
std::unique_ptr<Learner> make_lsc(const Settings& settings, Comm& group);

}  // namespace kan
