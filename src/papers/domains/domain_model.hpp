#pragma once

#include <memory>
#include <string>

#include "gru/classifier.hpp"
#include "model/schema.hpp"
#include "model/trainer.hpp"
#include "papers/domains/options.hpp"
#include "papers/domains/texts.hpp"

namespace kan {

constexpr FileFormat domains_format{"domains", 2};

/// All the settings of the domains commands, at their defaults.
Settings domain_settings();

/// Whether a setting decides a domain model's numbers, so that its file records it.
bool decides_domains(const std::string& key);

/// The domains are the classes of its identity's one task. Throws InputError.
struct StoredDomains {
  explicit StoredDomains(const Path& path);

  [[nodiscard]] const Names& names() const { return identity.tasks[0].classes; }

  State state;
  RunIdentity identity;
  Settings settings;
};

/// DOC's network through LibTorch, from a model's tensors.
inline TrainerPart<std::unique_ptr<Classifier>(const Settings& settings, const State& model)>
    make_torch_doc;

/// A stored domain model that answers in this process alone.
class DomainModel {
 public:
  /// Throws InputError.
  explicit DomainModel(const Path& path, const Overrides& overrides = std::identity());

  [[nodiscard]] const Names& names() const { return identity_.tasks[0].classes; }
  [[nodiscard]] const RunIdentity& identity() const { return identity_; }
  std::vector<Verdict> recognise(std::span<const std::string> texts);

 private:
  RunIdentity identity_;
  int max_tokens_ = 0;
  std::unique_ptr<Recogniser> recogniser_;
};

}  // namespace kan
