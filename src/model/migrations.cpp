#include "model/migrations.hpp"

#include <algorithm>

#include "encoders/pretrained/pretrained.hpp"

namespace kan {
namespace {

constexpr std::string_view default_encoder_fingerprint = "75020e92e40598c3-b26f4ce9d7f229ce";

}  // namespace

void migrate(RunIdentity& identity) {
  if (identity.is_analytic()) {
    // Any other encoder's fingerprint gains its second part at the model's next update.
    if (identity.vectors_fingerprint == first_part_of(default_encoder_fingerprint))
      identity.vectors_fingerprint = default_encoder_fingerprint;
    return;
  }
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

Lineage unrecorded_lineage(const RunIdentity& identity, std::size_t tasks) {
  Lineage lineage;
  for (std::size_t i = 0; i < std::min(tasks, identity.tasks.size()); ++i)
    lineage.updates.push_back({identity.tasks[i].name});
  return lineage;
}

}  // namespace kan
