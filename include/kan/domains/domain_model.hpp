#pragma once

#include <memory>
#include <string>

#include "kan/domains/texts.hpp"
#include "kan/neural/device.hpp"
#include "kan/serve/model_inputs.hpp"

namespace kan {

constexpr FileFormat domains_format{"domains", 1};

/// All the settings of the domains commands, at their defaults.
Settings domain_settings();

/// What is common to training and the benchmark. Throws InputError.
struct DomainSource {
  explicit DomainSource(const Settings& settings);

  std::map<std::string, TaskFiles> files;
  Names names;  ///< experiment.order, or all of them
  DomainReader reader;
};

/// A stored domain model that answers in this process alone.
class DomainModel {
 public:
  /// Throws DamagedFile or InputError.
  DomainModel(const Path& path, const Overrides& overrides);

  [[nodiscard]] const Names& names() const { return identity_.tasks[0].classes; }
  [[nodiscard]] const RunIdentity& identity() const { return identity_; }
  std::vector<Verdict> recognise(std::span<const std::string> texts);

 private:
  RunIdentity identity_;
  int max_tokens_ = 0;
  EmbeddingTable no_vectors_{1, {0}};
  std::unique_ptr<Comm> alone_ = make_local_comm();
  std::unique_ptr<Device> device_;
  std::unique_ptr<Recogniser> recogniser_;
};

/// Trains domains.system on data.dir, keeping any version before. Collective; only DOC shards and
/// saves checkpoints. Returns the domains. Throws Stopped once saved, if asked to stop.
Names train_domains(const Path& path, const Settings& settings, Comm& world);

/// Adds a domain to a cbs or cumulative model, from `file` or else from data.dir, where the old
/// domains' reviews must be too. Returns the domains that were trained again.
Names add_domain(const Path& path, const std::string& name, const Path& file,
                 const Overrides& overrides);

}  // namespace kan
