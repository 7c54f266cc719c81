#include "papers/domains/domain_model.hpp"

#include <algorithm>
#include <array>

#include "catalogue/settings.hpp"
#include "papers/domains/detectors.hpp"
#include "papers/domains/doc.hpp"
#include "papers/domains/word_counts.hpp"

namespace kan {

Settings domain_settings() {
  Settings settings = default_settings(options_of<DomainOptions, DetectorOptions, DocOptions>());
  settings.load_toml(
      "train = { batch_size = 128, dropout = 0.2, max_epochs = 100, max_tokens = 3000 }", "DOC");
  return settings;
}

bool decides_domains(const std::string& key) {
  constexpr std::array sections{"train.", "domains.", "doc.", "cbs.", "svm.", "experiment.seed"};
  return std::ranges::any_of(sections,
                             [&](const char* section) { return key.starts_with(section); });
}

StoredDomains::StoredDomains(const Path& path)
    : state(load_state(path, domains_format)),
      identity(from_json_text<RunIdentity>(state.text("about"), path)),
      settings(domain_settings()) {
  for (const auto& [key, value] : identity.settings) {
    if (decides_domains(key) && key != "domains.system") settings.load({{key, value}}, path);
  }
  settings.set("domains.system", identity.id.method, show(path));
}

DomainModel::DomainModel(const Path& path, const Overrides& overrides) {
  StoredDomains stored(path);
  identity_ = stored.identity;
  max_tokens_ = stored.settings.get<TextOptions>().max_tokens;
  if (stored.settings.get<DomainOptions>().system == DomainSystem::counts) {
    recogniser_ =
        blaming(path, [&] { return std::make_unique<WordCounts>(stored.state, names().size()); });
    return;
  }
  if (stored.settings.get<DomainOptions>().system != DomainSystem::doc) {
    recogniser_ =
        blaming(path, [&] { return std::make_unique<Detectors>(stored.state, names().size()); });
    return;
  }
  const Settings settings = overrides(stored.settings);
  if (settings.get<DocOptions>().alpha != stored.settings.get<DocOptions>().alpha) {
    throw InputError("{} has its thresholds already; give doc.alpha to domains train", show(path));
  }
  const auto hardware = settings.get<HardwareOptions>();
  const bool with_torch = needs_torch(hardware, hardware.gru);
  if (with_torch) make_torch_doc.require();
  recogniser_ = blaming(path, [&] {
    const std::shared_ptr<Classifier> network =
        with_torch ? make_torch_doc(settings, stored.state) : doc::make_classifier(stored.state);
    return std::make_unique<doc::Doc>(stored.state, names().size(),
                                      [network](const Documents& documents) {
                                        Workspace no_gru("");
                                        return network->logits(0, documents, no_gru);
                                      });
  });
}

std::vector<Verdict> DomainModel::recognise(std::span<const std::string> texts) {
  std::vector<Words> reviews(texts.size());
  std::ranges::transform(texts, reviews.begin(),
                         [&](const std::string& text) { return words_of(text, max_tokens_); });
  return recogniser_->recognise(reviews);
}

}  // namespace kan
