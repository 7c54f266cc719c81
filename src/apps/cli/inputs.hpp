#pragma once

#include <memory>
#include <string>

#include "analysis/domains/router.hpp"
#include "apps/cli/commands.hpp"
#include "infer/predictor.hpp"
#include "train/encoding_team.hpp"
#include "train/options.hpp"

/// From a command line to settings and models.
namespace kan::cli {

/// Layers config files, --set and flags over `base`.
Settings layer(Settings base, const SettingArguments& arguments);

/// The same, on every rank of a job that is about to work together. Collective.
Settings agreed_settings(const Job& job, Settings base, const SettingArguments& arguments);

Overrides overrides_from(const SettingArguments& arguments);

/// Answers come from the CPU unless the user says otherwise, since a card takes seconds to start.
Overrides answering_overrides(const SettingArguments& arguments);

/// The ranks' kernels or cards. It may start the command again in the trainer, so call it before
/// reading any input. Collective.
EncodingTeam encoding_team(const Settings& settings, Comm& world);

/// The encoder that the settings name.
std::shared_ptr<const Pretrained> pretrained_of(const Settings& settings);

/// Open models before any input, which may be a pipe: opening can start the command again in the
/// trainer.
struct OpenModel {
  /// `more` are the command's own options, which the arguments may also set.
  OpenModel(const Path& name, const SettingArguments& arguments, const Options& more = {});

  Settings settings;
  std::unique_ptr<const Predictor> predictor;
};

/// A task that learned from aspects reads the column "aspect", if the input has one.
void choose_aspect_column(const TaskRecord& task, const Path& input, ReadOptions& reading);

DomainModel open_domains(const Path& path, const SettingArguments& arguments);

}  // namespace kan::cli
