#include "kan/domains/domain_model.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "kan/classic/detectors.hpp"
#include "kan/core/hash.hpp"
#include "kan/core/log.hpp"
#include "kan/data/embed.hpp"
#include "kan/domains/doc.hpp"
#include "kan/neural/catalogue.hpp"
#include "kan/run/update_folder.hpp"

namespace kan {
namespace {

bool is_decisive(const std::string& key) {
  constexpr std::array sections{"train.", "domains.", "doc.", "cbs.", "svm.", "experiment.seed"};
  return std::ranges::any_of(sections,
                             [&](const char* section) { return key.starts_with(section); });
}

/// The domains are the classes of its one task.
RunIdentity identify(std::span<const Domain> domains, const Settings& settings) {
  RunIdentity identity{.id = {settings.text("domains.system")}, .tasks = {{"domains"}}};
  Hasher fingerprint;
  for (const Domain& domain : domains) {
    identity.tasks[0].classes.push_back(domain.name);
    for (const Words& review : domain.train) fingerprint.add_values(review);
  }
  identity.tasks[0].fingerprint = fingerprint.hex();
  for (const std::string& key : settings.keys()) {
    if (is_decisive(key)) identity.settings[key] = settings.spelled(key);
  }
  return identity;
}

struct StoredDomains {
  explicit StoredDomains(const Path& path)
      : state(load_state(path, domains_format)),
        identity(from_json_text<RunIdentity>(state.text("about"), path)),
        settings(domain_settings()) {
    for (const auto& [key, value] : identity.settings) {
      if (is_decisive(key))
        settings.set(key, key == "domains.system" ? identity.id.method : value, show(path));
    }
  }

  State state;
  RunIdentity identity;
  Settings settings;
};

std::string version_of(const Path& path) { return load_state(path, domains_format).checksum(); }

void commit(const UpdateFolder& folder, const Path& path, const RunIdentity& identity,
            State state) {
  state.set("about", to_json_text(identity));
  folder.commit([&] { save_state(path, domains_format, state); });
}

State train_detectors(std::span<const Domain> domains, const Settings& settings) {
  const std::string& system = settings.text("domains.system");
  const std::size_t first = system == "cumulative" ? 2 : domains.size();
  Detectors detectors(domains.first(first),
                      system == "svm" ? Detectors::Space::words : Detectors::Space::similarities,
                      settings);
  for (std::size_t count = first + 1; count <= domains.size(); ++count)
    detectors.add(domains.first(count), settings);
  return detectors.save();
}

template <typename Work>
auto blaming(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw DamagedFile(path, error.what());
  }
}

}  // namespace

Settings domain_settings() {
  using namespace std::string_literals;
  std::vector<Option> options = detector_options();
  options.insert(options.end(),
                 {{.key = "domains.system",
                   .fallback = "cbs"s,
                   .help = "what recognises domains",
                   .choices = {"cbs", "cumulative", "doc", "svm"}},
                  {"domains.max_rows", 1000, "most reviews taken from a domain", 10},
                  {"doc.alpha", 3.0, "deviations that a threshold lies below 1", 0, 1e6},
                  {"doc.filters", 150, "filters of each width", 1, 4096},
                  {"doc.dense", 250, "units of the dense layer", 1, 4096},
                  {"doc.least_count", 11, "occurrences that give a word its own vector", 1}});
  Settings settings = default_settings(options);
  settings.load_toml(
      "train = { batch_size = 128, dropout = 0.2, max_epochs = 100, max_tokens = 3000 }", "DOC");
  return settings;
}

DomainSource::DomainSource(const Settings& settings)
    : files(find_task_files(settings.path("data.dir"))),
      names(settings.names("experiment.order")),
      reader(settings, settings.path("data.vectors").empty()
                           ? nullptr
                           : open_vectors(settings.path("data.vectors"))) {
  const std::string folder = show(settings.path("data.dir"));
  for (const std::string& name : names) {
    if (!files.contains(name))
      throw InputError("{} has no reviews of {}; check --order", folder, quote(name));
  }
  if (names.empty()) std::ranges::copy(std::views::keys(files), std::back_inserter(names));
  if (names.size() < 2)
    throw InputError("{} gives one domain; telling domains apart needs two", folder);
}

DomainModel::DomainModel(const Path& path, const Overrides& overrides) {
  StoredDomains stored(path);
  identity_ = stored.identity;
  max_tokens_ = stored.settings.integer("train.max_tokens");
  if (identity_.id.method != "doc") {
    recogniser_ =
        blaming(path, [&] { return std::make_unique<Detectors>(stored.state, names().size()); });
    return;
  }
  stored.settings.assign("run.device=cpu");
  const Settings settings = overrides(stored.settings);
  if (settings.real("doc.alpha") != stored.settings.real("doc.alpha")) {
    throw InputError("{} has its thresholds already; give doc.alpha to domains train", show(path));
  }
  device_ = choose_device(settings, *alone_);
  recogniser_ = blaming(path, [&] {
    return std::make_unique<Doc>(stored.state, names().size(), settings,
                                 device_->open(no_vectors_, *alone_));
  });
}

std::vector<Verdict> DomainModel::recognise(std::span<const std::string> texts) {
  std::vector<Words> reviews(texts.size());
  std::ranges::transform(texts, reviews.begin(),
                         [&](const std::string& text) { return words_of(text, max_tokens_); });
  return recogniser_->recognise(reviews);
}

Names train_domains(const Path& path, const Settings& settings, Comm& world) {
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
  if (identity.id.method == "doc") {
    const auto device = choose_device(settings, world);
    const EmbeddingTable no_vectors{1, {0}};
    Doc doc(domains, source->reader, settings, device->open(no_vectors, world));
    UpdateSupervisor supervisor(doc.network(), folder, settings, world);
    supervisor.resume();
    doc.train(domains, supervisor);
    state = doc.save();
  }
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
  Names names = stored.identity.tasks[0].classes;
  if (stored.identity.id.method == "doc" || stored.identity.id.method == "svm") {
    throw InputError(
        "{} is a {} model, which cannot grow; run domains train again, or use --system cbs",
        show(path), stored.identity.id.method);
  }
  if (std::ranges::count(names, name) > 0) {
    throw InputError("{} already knows {}; to replace it, run domains train again", show(path),
                     quote(name));
  }
  Settings settings = overrides(stored.settings);
  settings.set("domains.system", stored.identity.id.method, show(path));
  auto files = find_task_files(settings.path("data.dir"));
  if (!file.empty()) files[name] = {{"all", file}};
  names.push_back(name);
  DomainReader reader(settings, nullptr);
  std::vector<Domain> domains;
  for (const std::string& one : names) {
    if (!files.contains(one)) {
      throw InputError(
          "{} has no reviews of {}; add them. The model stores none, so it needs every domain's",
          show(settings.path("data.dir")), quote(one));
    }
    domains.push_back(reader.for_training(one, files.at(one)));
  }
  log::info("read the old domains' reviews again from {}; the model stores none",
            show(settings.path("data.dir")));

  const RunIdentity identity = identify(domains, settings);
  UpdateFolder folder(path, version_of, stored.state.checksum(), identity);
  folder.lock();
  Detectors detectors = blaming(path, [&] { return Detectors(stored.state, names.size() - 1); });
  Names retrained;
  for (const int domain : detectors.add(domains, settings)) retrained.push_back(names[domain]);
  commit(folder, path, identity, detectors.save());
  return retrained;
}

}  // namespace kan
