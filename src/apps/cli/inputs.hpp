#pragma once

#include <memory>
#include <string>

#include "api/models.hpp"
#include "apps/cli/commands.hpp"
#include "encoder/encoding_team.hpp"
#include "encoder/pretrained.hpp"
#include "papers/domains/router.hpp"
#include "tables/task_source.hpp"

/// From a command line to settings and models.
namespace kan::cli {

/// Layers config files, --set and flags over `base`.
Settings layer(Settings base, const SettingArguments& arguments);

/// The same, on every rank of a job that is about to work together. Collective.
Settings agreed_settings(const Job& job, Settings base, const SettingArguments& arguments);

Overrides overrides_from(const SettingArguments& arguments);

/// Answers come from the CPU unless the user says otherwise, since a GPU takes seconds to start.
Overrides answering_overrides(const SettingArguments& arguments);

/// The encoder that the settings name.
std::shared_ptr<const Pretrained> pretrained_of(const Settings& settings);

/// A task that learned from aspects reads the column "aspect", if the input has one.
void choose_aspect_column(const TaskRecord& task, const Path& input, ReadOptions& reading);

DomainModel open_domains(const Path& path, const SettingArguments& arguments);

}  // namespace kan::cli
