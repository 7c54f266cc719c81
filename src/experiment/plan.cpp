#include "experiment/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "encoder/corpus.hpp"
#include "encoder/pretrained.hpp"
#include "experiment/orders.hpp"
#include "experiment/run_folder.hpp"
#include "gru/corpus.hpp"
#include "gru/family.hpp"
#include "gru/vectors/embed.hpp"
#include "gru/vectors/stored_vectors.hpp"
#include "gru/vectors/synthetic.hpp"

namespace kan {
namespace {

Settings starting_settings(const Settings& base, const std::string& method, const Path& out) {
  Settings settings = with_recipe(base, method);
  if (find_method(method).recipe.empty()) return settings;
  for (const RunId& id : RunFolder::list(out)) {
    const RunFolder folder(out, id);
    if (const auto saved = id.method == method ? folder.identity() : std::nullopt) {
      settings.load(find_method(method).recorded_settings(*saved, folder.path()).spelled(),
                    folder.path());
      break;
    }
  }
  return settings;
}

RunIdentity identify(const RunId& id, const Names& order, const Settings& settings,
                     const Corpus& corpus) {
  const auto data = settings.get<DataOptions>();
  RunIdentity identity{.id = id,
                       .settings = settings.spelled(find_method(id.method).decisive_options()),
                       .vectors_fingerprint = corpus.vectors_fingerprint,
                       .synthetic = is_synthetic(data)};
  if (corpus.pretrained) {
    identity.vectors_place = corpus.pretrained->place();
    identity.encoder_commit = corpus.pretrained->commit();
  } else {
    identity.vectors_place =
        identity.synthetic ? std::string(demonstration_vectors) : canonical(data.vectors).string();
  }
  for (const std::string& name : order) {
    const Task& task = corpus.tasks.at(name);
    identity.tasks.push_back({name, task.classes, task.fingerprint, task.of_aspects});
  }
  return identity;
}

[[noreturn]] void refuse_without(const std::string& missing) {
  throw InputError(
      "{} is missing: real data needs both `data.dir` DIR and, for every method but analytic, "
      "`data.vectors` FILE. launch/fetch-data.sh gets the paper's",
      missing);
}

void require_vectors(const DataOptions& data) {
  if (!is_synthetic(data) && data.vectors.empty()) refuse_without(worded("`data.vectors`"));
}

}  // namespace

bool is_synthetic(const DataOptions& data) {
  if (data.dir.empty() && !data.vectors.empty()) refuse_without(worded("`data.dir`"));
  return data.dir.empty();
}

TaskOrders::TaskOrders(const Settings& settings) {
  const auto data = settings.get<DataOptions>();
  const auto options = settings.get<ExperimentOptions>();
  sources =
      is_synthetic(data) ? synthetic_tasks() : find_tasks(data.dir, settings.get<ReadOptions>());
  Names names;
  for (const auto& source : sources) names.push_back(source.first);
  for (int sequence = options.first_sequence; std::ssize(orders) < options.sequences; ++sequence)
    orders[sequence] = task_order(names, options, sequence);
}

std::set<std::string> TaskOrders::used() const {
  std::set<std::string> names;
  for (const auto& [sequence, order] : orders) names.insert(order.begin(), order.end());
  return names;
}

Corpus TaskOrders::load(const Settings& settings, const TextOptions& text) const {
  const auto data = settings.get<DataOptions>();
  require_vectors(data);
  const auto vectors = is_synthetic(data) ? synthetic_vectors() : open_vectors(data.vectors);
  return load_corpus(sources, used(), *vectors, {text, settings.get<SplitOptions>().drop_leaked});
}

Corpus TaskOrders::load_for_encoder(const Settings& settings, const std::string& encoder,
                                    const std::set<std::string>& names) const {
  Corpus corpus = corpus_for(std::make_shared<Pretrained>(encoder, settings.get<EncoderOptions>()),
                             settings.get<SplitOptions>().drop_leaked);
  const Tokenise tokenise =
      tokeniser_for(*corpus.pretrained, !settings.get<ReadOptions>().aspect_column.empty());
  for (const std::string& name : names)
    corpus.tasks[name] = load_task(name, sources.at(name)(), tokenise, corpus.options);
  return corpus;
}

Plan::Plan(const Settings& base, const Overrides& overrides)
    : shared(overrides(base)),
      experiment(shared.get<ExperimentOptions>()),
      job(shared.get<JobOptions>()) {
  if (experiment.methods.empty() || experiment.out.empty()) {
    throw InputError(
        "experiment.methods or experiment.out is empty; give it a value or leave it out");
  }
  const auto data = shared.get<DataOptions>();
  if (!data.encoder.empty() && !reads_encoder())
    throw InputError(
        "only the method analytic reads `data.encoder`; add it to `experiment.methods`, or leave "
        "that out");
  for (const std::string& method : experiment.methods) {
    if (!family_of(method).reads_encoder) require_vectors(data);
    by_method_[method] = overrides(starting_settings(base, method, experiment.out));
  }
  if (by_method_.size() > 1) return;
  shared = by_method_.begin()->second;
  experiment = shared.get<ExperimentOptions>();
}

bool Plan::reads_encoder() const {
  return std::ranges::any_of(experiment.methods,
                             [](auto& one) { return family_of(one).reads_encoder; });
}

void Plan::load(const std::map<std::string, Path>& adapted) {
  const TaskOrders tasks(shared);
  for (const std::string& method : experiment.methods) {
    Settings& settings = by_method_.at(method);
    const Corpus* corpus = nullptr;
    for (const auto& [sequence, order] : tasks.orders) {
      if (family_of(method).reads_encoder && !adapted.empty()) {
        corpus = &corpora.emplace_back(
            tasks.load_for_encoder(settings, adapted.at(order[0]), {order.begin(), order.end()}));
      } else if (corpus == nullptr) {
        corpus = &corpus_of(method, tasks);
      }
      if (corpus->pretrained) settings.load(corpus->pretrained->settings(), experiment.out);
      runs.push_back({identify({method, sequence}, order, settings, *corpus), &settings, corpus});
    }
  }
}

const Corpus& Plan::corpus_of(const std::string& method, const TaskOrders& tasks) {
  const Settings& settings = by_method_.at(method);
  if (family_of(method).reads_encoder)
    return corpora.emplace_back(
        tasks.load_for_encoder(settings, settings.get<DataOptions>().encoder, tasks.used()));
  auto text = settings.get<TextOptions>();
  text.keep_words = std::ranges::any_of(experiment.methods, [](auto& one) {
    const GruMethod* const own = find_gru_method(one);
    return own != nullptr && own->reads_words;
  });
  const auto found = std::ranges::find_if(corpora, [&](const Corpus& loaded) {
    return !loaded.pretrained && loaded.options.text.max_tokens == text.max_tokens &&
           loaded.options.text.tail_tokens == text.tail_tokens;
  });
  return found != corpora.end() ? *found : corpora.emplace_back(tasks.load(shared, text));
}

// A value that is written down is the user's, and would hold for every method.
std::string Plan::to_toml() const {
  std::map<std::string, std::map<std::string, Names>> methods_by_value;
  for (const auto& [method, settings] : by_method_) {
    for (const auto& [key, value] : settings.spelled(find_method(method).decisive_options()))
      methods_by_value[key][value].push_back(method);
  }
  Settings all = shared;
  std::map<std::string, std::string> left_open;
  for (const auto& [key, values] : methods_by_value) {
    if (values.size() == 1) {
      all.load({{key, values.begin()->first}}, experiment.out);
      continue;
    }
    Names phrases;
    for (const auto& [value, methods] : values)
      phrases.push_back(fmt::format("{} for {}", value, fmt::join(methods, ", ")));
    left_open[key] = fmt::format("{}", fmt::join(phrases, "; "));
  }
  return all.to_toml(left_open);
}

std::string Plan::fingerprint() const {
  Hasher hasher;
  for (RunRequest run : runs) {
    run.identity.vectors_place.clear();
    hasher.add(to_json_text(run.identity));
  }
  return hasher.hex();
}

}  // namespace kan
