#include "model/migrations.hpp"

#include <algorithm>
#include "base/retired_settings.hpp"

namespace kan {
namespace {

constexpr std::string_view default_encoder_fingerprint = "75020e92e40598c3-b26f4ce9d7f229ce";

const std::string ngram_inputs = "ngram_inputs/weight";

bool had(const RunIdentity& identity, const std::string& key, std::string_view value) {
  const auto found = identity.retired.find(key);
  return found != identity.retired.end() && found->second == value;
}

/// Training cannot go on in the middle of a task that began by another recipe, so it starts again.
void restart_task_of_old_recipe(const RunIdentity& identity, State& learner) {
  const auto has = [&](int task, const char* name) {
    return learner.entries().contains(tensors_group + "/" + task_path(task, name));
  };
  if (!learner.entries().contains("fit/phase")) return;
  int task = 0;
  while (has(task + 1, "head/bias")) ++task;
  const bool has_head_on_shared_weights =
      has(task, "head/weight") && !has(task, "attention/weight");
  if (had(identity, "best.read_ngrams", "true") && had(identity, "best.average_steps", "true") &&
      !has_head_on_shared_weights)
    return;
  for (const std::string& group :
       Names{"fit", tensors_group + "/smooth", fmt::format("{}/tasks/{}", tensors_group, task)})
    learner.extract(group);
}

}  // namespace

bool needs_migration(const RunIdentity& identity, const State& learner) {
  return identity.id.method == "best" && !learner.empty() &&
         !learner.entries().contains(tensors_group + "/" + ngram_inputs);
}

void migrate(const RunIdentity& identity, State& learner) {
  constexpr std::string_view old_name = "notes/weight";
  constexpr std::string_view gru_bias = "kb/bias_ih_l0";
  constexpr std::int64_t inputs = 3;
  restart_task_of_old_recipe(identity, learner);
  const bool read_ngrams = had(identity, "best.read_ngrams", "true");
  State migrated;
  for (const auto& [path, value] : learner.entries()) {
    if (const std::size_t at = path.find(old_name); at == std::string::npos) {
      migrated.set(path, value);
    } else if (read_ngrams) {
      migrated.set(std::string(path).replace(at, old_name.size(), ngram_inputs), value);
    }
    if (read_ngrams || !path.ends_with(gru_bias)) continue;
    // Zeros change no answer.
    const std::int64_t gates = std::ssize(learner.get<Array<float>>(path).values);
    migrated.set(path.substr(0, path.size() - gru_bias.size()) + ngram_inputs,
                 Array<float>{{gates, inputs}, std::vector<float>(gates * inputs)});
  }
  learner = std::move(migrated);
}

void migrate(RunIdentity& identity) {
  if (identity.id.method == "analytic") {
    // Any other encoder's fingerprint gains its second part at the model's next update.
    if (identity.vectors_fingerprint == first_part_of(default_encoder_fingerprint))
      identity.vectors_fingerprint = default_encoder_fingerprint;
    return;
  }
  SpelledSettings& settings = identity.settings;
  settings.emplace("train.tail_tokens", "0");
  for (const std::string_view key : retired_settings)
    identity.retired.insert(settings.extract(std::string(key)));
  if (identity.id.method == "kan") {
    settings.insert({{"kan.embedding_mean", "0"},
                     {"kan.embedding_scale", "1"},
                     {"kan.embedding_learning_rate", "0"},
                     {"kan.compensate", "false"},
                     {"kan.shared_head", "false"}});
  }
}

Lineage unrecorded_lineage(const RunIdentity& identity, std::size_t tasks) {
  Lineage lineage;
  for (std::size_t i = 0; i < std::min(tasks, identity.tasks.size()); ++i)
    lineage.updates.push_back({identity.tasks[i].name});
  return lineage;
}

}  // namespace kan
