#pragma once

#include <memory>
#include "catalogue/settings.hpp"
#include "comm/comm.hpp"
#include "model/predictor.hpp"

namespace kan::api {

/// Opening, teaching and exporting a model of either family. The command line, the server, Python
/// and kan::Model all come through here, so they check the same things. "starter" names the ready
/// model. All throw InputError, and NeedsTrainer before they read any reviews.

/// It answers on the CPU unless `overrides` say otherwise, since a GPU takes seconds to start.
/// `more` are the caller's own options, which `overrides` may also set.
std::unique_ptr<const Predictor> open(const Path& model, const Overrides& overrides,
                                      const Options& more = {});

/// Creates a model, or adds a task or rows to it. The file changes in one step or not at all, and
/// the same request resumes. Collective; only the leader's report is whole. Throws Stopped once
/// saved, if asked to stop.
UpdateReport learn(const UpdateRequest& request, const Overrides& overrides, Comm& world);

/// Writes a file that only answers, for `task` alone if it is named, and says what it holds. It
/// replaces nothing but an earlier export.
std::string export_model(const Path& model, const std::string& task, const Path& output,
                         const Overrides& overrides);

}  // namespace kan::api
