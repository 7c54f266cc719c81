#include "papers/domains/train.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "catalogue/settings.hpp"
#include "gru/vectors/embed.hpp"
#include "model/learning/update_folder.hpp"
#include "papers/domains/detectors.hpp"
#include "papers/domains/word_counts.hpp"

namespace kan {
namespace {

RunIdentity identify(std::span<const Domain> domains, const Settings& settings) {
  RunIdentity identity{.id = {settings.get<DomainOptions>().system_name()}, .tasks = {{"domains"}}};
  Hasher fingerprint;
  for (const Domain& domain : domains) {
    identity.tasks[0].classes.push_back(domain.name);
    for (const Words& review : domain.train) fingerprint.add_values(review);
  }
  identity.tasks[0].fingerprint = fingerprint.hex();
  identity.settings = settings.spelled();
  std::erase_if(identity.settings, [](const auto& one) { return !decides_domains(one.first); });
  return identity;
}

std::string version_of(const Path& path) { return load_state(path, domains_format).checksum(); }

void commit(const UpdateFolder& folder, const Path& path, const RunIdentity& identity,
            State state) {
  state.set("about", to_json_text(identity));
  folder.commit([&] { save_state(path, domains_format, state); });
}

State train_detectors(std::span<const Domain> domains, const Settings& settings) {
  const DomainSystem system = settings.get<DomainOptions>().system;
  if (system == DomainSystem::counts) return WordCounts(domains).save();
  const auto options = settings.get<DetectorOptions>();
  const std::size_t first = system == DomainSystem::cumulative ? 2 : domains.size();
  Detectors detectors(
      domains.first(first),
      system == DomainSystem::svm ? Detectors::Space::words : Detectors::Space::similarities,
      options);
  for (std::size_t count = first + 1; count <= domains.size(); ++count)
    detectors.add(domains.first(count), options);
  return detectors.save();
}

std::unique_ptr<WordVectors> vectors_if_any(const Path& path) {
  return path.empty() ? nullptr : open_vectors(path);
}

}  // namespace

DomainSource::DomainSource(const Settings& settings)
    : files(find_task_files(settings.get<DataOptions>().dir)),
      names(settings.get<ExperimentOptions>().order),
      reader(settings, vectors_if_any(settings.get<DataOptions>().vectors)) {
  const std::string folder = show(settings.get<DataOptions>().dir);
  for (const std::string& name : names) {
    if (!files.contains(name))
      throw InputError("{} has no reviews of {}; check `experiment.order`", folder, quote(name));
  }
  if (names.empty()) std::ranges::copy(std::views::keys(files), std::back_inserter(names));
  if (names.size() < 2)
    throw InputError("{} gives one domain; telling domains apart needs two", folder);
}

Names train_domains(const Path& path, const Settings& settings, Comm& world) {
  const bool is_doc = settings.get<DomainOptions>().system == DomainSystem::doc;
  if (is_doc) train_doc.require();
  world.set_deadline(loading_seconds);
  std::unique_ptr<DomainSource> source;
  std::vector<Domain> domains;
  std::string parent;
  together(world, [&] {
    if (exists(path)) parent = version_of(path);
    source = std::make_unique<DomainSource>(settings);
    for (const std::string& name : source->names)
      domains.push_back(source->reader.for_training(name, source->files.at(name)));
  });
  RunIdentity identity = identify(domains, settings);
  identity.vectors_fingerprint = source->reader.vectors_fingerprint();
  require_agreement(world, parent + to_json_text(identity), "data or settings");
  UpdateFolder folder(path, version_of, parent, identity);
  together(world, [&] {
    if (world.leads()) folder.lock();
  });

  State state;
  if (is_doc) state = train_doc(settings, domains, source->reader, folder, world);
  world.set_deadline(no_deadline);
  together(world, [&] {
    if (!world.leads()) return;
    commit(folder, path, identity,
           state.empty() ? train_detectors(domains, settings) : std::move(state));
  });
  return source->names;
}

Names add_domain(const Path& path, const std::string& name, const Path& file,
                 const Overrides& overrides) {
  const StoredDomains stored(path);
  Names names = stored.names();
  if (stored.identity.id.method == "doc" || stored.identity.id.method == "svm") {
    throw InputError(
        "{} is a {} model, which cannot grow; run domains train again, or use `domains.system` cbs",
        show(path), stored.identity.id.method);
  }
  if (std::ranges::count(names, name) > 0) {
    throw InputError("{} already knows {}; to replace it, run domains train again", show(path),
                     quote(name));
  }
  Settings settings = overrides(stored.settings);
  settings.set("domains.system", stored.identity.id.method, show(path));
  const bool needs_old = stored.identity.id.method != "counts";
  const Path folder_given = settings.get<DataOptions>().dir;
  if (folder_given.empty() && (needs_old || file.empty())) {
    throw InputError("a {} model needs {}; give `data.dir` their folder", stored.identity.id.method,
                     needs_old ? "the old domains' reviews again, unlike one of the system counts"
                               : "the new domain's reviews");
  }
  auto files =
      folder_given.empty() ? std::map<std::string, TaskFiles>() : find_task_files(folder_given);
  if (!file.empty()) files[name] = {{"all", file}};
  names.push_back(name);
  DomainReader reader(settings, nullptr);
  std::vector<Domain> domains;
  for (const std::string& one : names) {
    if (!needs_old && one != name) {
      domains.push_back({one});
      continue;
    }
    if (!files.contains(one)) {
      throw InputError(
          "{} has no reviews of {}; add them. The model stores none, so it needs every domain's",
          show(settings.get<DataOptions>().dir), quote(one));
    }
    domains.push_back(reader.for_training(one, files.at(one)));
  }
  if (needs_old)
    log::info("read the old domains' reviews again from {}; the model stores none",
              show(settings.get<DataOptions>().dir));

  const RunIdentity identity = identify(domains, settings);
  UpdateFolder folder(path, version_of, stored.state.checksum(), identity);
  folder.lock();
  if (!needs_old) {
    WordCounts counts = blaming(path, [&] { return WordCounts(stored.state, names.size() - 1); });
    counts.add(domains.back());
    commit(folder, path, identity, counts.save());
    return {};
  }
  Detectors detectors = blaming(path, [&] { return Detectors(stored.state, names.size() - 1); });
  Names retrained;
  for (const int domain : detectors.add(domains, settings.get<DetectorOptions>()))
    retrained.push_back(names[domain]);
  commit(folder, path, identity, detectors.save());
  return retrained;
}

}  // namespace kan
