#pragma once

#include <memory>
#include <string>

#include "cli/commands.hpp"
#include "kan/core/settings.hpp"
#include "kan/data/corpus.hpp"
#include "kan/neural/catalogue.hpp"
#include "kan/neural/device.hpp"
#include "kan/serve/model_inputs.hpp"

/// From a command line to settings and data.
namespace kan::cli {

/// Layers config files, --set and flags over `base`.
Settings layer(Settings base, const SettingArguments& arguments);

/// The same, on every rank of a job that is about to work together. Collective.
Settings agreed_settings(const Job& job, Settings base, const SettingArguments& arguments);

Overrides overrides_from(const SettingArguments& arguments);

/// Without data.dir the data are synthetic. Throws InputError if only half of a real source is
/// given.
bool is_synthetic(const Settings& settings);

TaskSources open_tasks(const Settings& settings);
Names names_of(const TaskSources& sources);
Corpus open_corpus(const Settings& settings, const TaskSources& sources,
                   const std::set<std::string>& names);

Resources available_resources(const Settings& settings, const Device& device, const Comm& world);

}  // namespace kan::cli
