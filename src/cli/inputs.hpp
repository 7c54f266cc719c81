#pragma once

#include <memory>
#include <string>

#include "cli/commands.hpp"
#include "kan/core/settings.hpp"
#include "kan/data/corpus.hpp"
#include "kan/neural/device.hpp"

/// From a command line to settings and data.
namespace kan::cli {

/// Every setting, at its default.
Settings default_settings();

/// Layers config files, --set and flags over `base`.
Settings layer(Settings base, const SettingArguments& arguments);

/// Without data.dir the data are synthetic. Throws InputError if only half of a real source is
/// given.
bool is_synthetic(const Settings& settings);

TaskSources open_tasks(const Settings& settings);
Names names_of(const TaskSources& sources);
Corpus open_corpus(const Settings& settings, const TaskSources& sources,
                   const std::set<std::string>& names);

Resources available_resources(const Settings& settings, const Device& device, const Comm& world);

/// Collective. Throws SharedFailure unless every rank gives the same `fingerprint`.
void require_agreement(Comm& world, const std::string& fingerprint, std::string_view what);

}  // namespace kan::cli
