#pragma once

#include "comm/comm.hpp"
#include "papers/domains/domain_model.hpp"

namespace kan {

/// What is common to training and the benchmark. Throws InputError.
struct DomainSource {
  explicit DomainSource(const Settings& settings);

  std::map<std::string, TaskFiles> files;
  Names names;  ///< experiment.order, or all of them
  DomainReader reader;
};

class UpdateFolder;

/// Returns the model to store, and keeps its checkpoints in `folder`. Collective.
inline TrainerPart<State(const Settings& settings, std::span<const Domain> domains,
                         const DomainReader& reader, const UpdateFolder& folder, Comm& world)>
    train_doc;

/// Trains domains.system on data.dir, keeping any version before. Collective; only DOC shards and
/// saves checkpoints. Returns the domains. Throws Stopped once saved, if asked to stop.
Names train_domains(const Path& path, const Settings& settings, Comm& world);

/// Adds a domain to a cbs or cumulative model, from `file` or else from data.dir, where the old
/// domains' reviews must be too. Returns the domains that were trained again.
Names add_domain(const Path& path, const std::string& name, const Path& file,
                 const Overrides& overrides);

}  // namespace kan
