#pragma once

#include "apps/cli/commands.hpp"

namespace kan::cli {

/// What the trainer provides for the commands of ../commands.hpp that need it.
int train_experiment(const Job& job, const SettingArguments& arguments, bool dry_run);
int adapt_encoder(const Job& job, const ModelArguments& model, const LearnArguments& files,
                  const Path& given, bool dry_run);
int time_training(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int time_adapting(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int compare_domain_systems(const Job& job, const ModelArguments& model, const OpenArguments& open);

}  // namespace kan::cli
