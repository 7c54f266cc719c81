#include "model/migrations.hpp"

#include <algorithm>

namespace kan {

void migrate(RunIdentity& identity) {
  if (identity.is_analytic()) return;
  SpelledSettings& settings = identity.settings;
  settings.emplace("train.tail_tokens", "0");
  if (identity.id.method == "best") {
    settings.insert({{"best.distillation", "0"},
                     {"best.average_steps", "false"},
                     {"best.read_ngrams", "false"}});
  }
  if (identity.id.method == "lsc")
    settings.insert({{"lsc.content_words", "false"}, {"lsc.keep_mass", "false"}});
  if (identity.id.method == "kan") {
    settings.insert({{"kan.embedding_mean", "0"},
                     {"kan.embedding_scale", "1"},
                     {"kan.embedding_learning_rate", "0"},
                     {"kan.compensate", "false"},
                     {"kan.shared_head", "false"}});
  }
}

int oldest_version_for(const StoredModel& model) {
  if (std::ranges::any_of(model.identity.tasks, &TaskRecord::of_aspects)) return 4;
  const bool has_own_network = std::ranges::any_of(model.learner.entries(), [](const auto& entry) {
    return entry.first.starts_with(tensors_group + "/tasks/") &&
           entry.first.ends_with("/attention/weight");
  });
  return model.identity.is_analytic() || has_own_network ? 3 : 2;
}

Lineage unrecorded_lineage(const RunIdentity& identity, std::size_t tasks) {
  Lineage lineage;
  for (std::size_t i = 0; i < std::min(tasks, identity.tasks.size()); ++i)
    lineage.updates.push_back({identity.tasks[i].name});
  return lineage;
}

}  // namespace kan
