#include "papers/topics/lifelong.hpp"

#include <algorithm>
#include <optional>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "model/learning/shared_work.hpp"
#include "papers/topics/must_links.hpp"

namespace kan::topics {
namespace {

/// A fit as it is kept, with the assignments that the next one starts from.
State describe(const Corpus& corpus, std::span<const float> probabilities, const Sampler& sampler,
               const std::vector<Promotion>& promotions, const TopicOptions& options) {
  const Occurrences occurrences(corpus);
  Topics topics;
  double coherence = 0;
  for (const Ranking& ranking : rank_words(probabilities, options.count, options.top_words)) {
    std::vector<int> words;
    Topic& topic = topics.emplace_back();
    for (const auto& [word, probability] : ranking) {
      words.push_back(word);
      topic.emplace_back(corpus.words[word], probability);
    }
    coherence += occurrences.coherence(words) / options.count;
  }
  Names links(options.count);
  for (const Promotion& link : promotions)
    links[link.topic] += corpus.words[link.one] + "\n" + corpus.words[link.other] + "\n";

  State state = to_state(topics);
  for (int topic = 0; topic < options.count; ++topic)
    state.set(fmt::format("links/{}", topic), links[topic]);
  const std::vector<int>& assignments = sampler.assignments();
  state.set("assignments", Array<std::int64_t>{{std::ssize(assignments)},
                                               {assignments.begin(), assignments.end()}});
  state.set_real("coherence", coherence);
  return state;
}

std::vector<int> starting_assignments(const Corpus& corpus, const State& earlier, int topics,
                                      Key key) {
  std::vector<int> assignments(corpus.tokens.size());
  if (earlier.empty()) {
    Random random(key.with("start"));
    for (int& topic : assignments) topic = random.below(topics);
    return assignments;
  }
  const auto& kept = earlier.get<Array<std::int64_t>>("assignments").values;
  if (kept.size() != assignments.size() || std::ranges::min(kept) < 0 ||
      std::ranges::max(kept) >= topics) {
    throw InputError("a saved part does not fit its domain; empty the folder of `out`");
  }
  return {kept.begin(), kept.end()};
}

/// Goes on from `earlier`, if there is one. Without `priors` this is LDA.
State sample(const Corpus& corpus, const State& earlier, const Topics& priors,
             const TopicOptions& options, Key key) {
  const Stopwatch clock;
  const int topics = options.count;
  const int sweeps = options.sweeps;
  const int burn_in = std::min(options.burn_in, sweeps / 2);
  Sampler sampler(corpus, topics, static_cast<float>(options.alpha),
                  static_cast<float>(options.beta),
                  starting_assignments(corpus, earlier, topics, key));
  std::optional<LinkMiner> miner;
  if (!priors.empty()) miner.emplace(corpus, priors, options);
  std::vector<Promotion> promotions;
  std::vector<float> probabilities(sampler.urn().size());
  float samples = 0;
  for (int sweep = 1; sweep <= sweeps; ++sweep) {
    sampler.sweep(key.with(sweep));
    if (sweep <= burn_in) continue;
    if ((sweeps - sweep) % options.sample_lag == 0) {
      sampler.add_probabilities(probabilities);
      ++samples;
    }
    if (!miner || (sweep - burn_in - 1) % options.link_lag != 0 || sweep == sweeps) continue;
    auto latest = miner->promotions(rank_words(sampler.urn(), topics, LinkMiner::top_words));
    if (latest != promotions) sampler.promote(promotions = std::move(latest));
  }
  for (float& probability : probabilities) probability /= samples;
  const double seconds = clock.seconds();
  State state = describe(corpus, probabilities, sampler, promotions, options);
  state.set_real("seconds", seconds);
  state.set_real("draws", static_cast<double>(corpus.tokens.size()) * sweeps);
  return state;
}

Fit fit_of(const State& state) {
  Fit fit{
      topics_from(state), {}, state.real("coherence"), state.real("seconds"), state.real("draws")};
  for (std::size_t topic = 0; topic < fit.topics.size(); ++topic) {
    const auto words = split(state.text(fmt::format("links/{}", topic)), '\n');
    auto& links = fit.links.emplace_back();
    for (std::size_t i = 1; i < words.size(); i += 2) links.emplace_back(words[i - 1], words[i]);
  }
  return fit;
}

class Lifelong {
 public:
  Lifelong(const TopicRequest& request, const Settings& settings, Comm& world)
      : request_(request), settings_(settings), world_(world) {
    world.set_deadline(loading_seconds);
    together(world, [&] { load(); });
    Hasher inputs;
    for (const auto& [name, corpus] : corpora_) inputs.add(name).add(corpus.fingerprint());
    for (const auto& [name, topics] : knowledge_) inputs.add(to_state(topics).checksum());
    require_agreement(world, inputs.add(settings_hash_).hex(), "data, knowledge or settings");
  }

  std::vector<DomainTopics> run() {
    SharedWork work(world_, 1, request_.out);
    Fits ltm = stage(work, "first LDA", 0, {}, false);
    for (const auto& [name, state] : ltm) learned_[name] = knowledge_[name] = topics_from(state);
    std::erase_if(corpora_, [&](auto& domain) {
      return !request_.target.empty() && domain.first != request_.target;
    });
    if (world_.leads() && std::ssize(knowledge_) <= options_.least_support) {
      log::warn("with {} there is little past to agree on links; add domains, or give `knowledge`",
                count_of(knowledge_.size(), "domain"));
    }
    Fits lda = ltm;
    for (int round = 1; round <= options_.rounds; ++round) {
      lda = stage(work, "LDA", round, lda, false);
      ltm = stage(work, "LTM", round, ltm, true);
      for (const auto& [name, state] : ltm) learned_[name] = knowledge_[name] = topics_from(state);
    }
    together(world_, [&] {
      if (world_.leads() && !request_.knowledge.empty())
        extend_knowledge(request_.knowledge, learned_);
    });
    std::vector<DomainTopics> found;
    for (const auto& [name, state] : ltm)
      found.push_back({name, fit_of(lda.at(name)), fit_of(state)});
    return found;
  }

 private:
  using Fits = std::map<std::string, State>;

  void load() {
    if (exists(request_.knowledge)) knowledge_ = load_knowledge(request_.knowledge);
    const auto domains = find_domains(folder_);
    if (!request_.target.empty() && !domains.contains(request_.target)) {
      Names names;
      for (const auto& domain : domains) names.push_back(domain.first);
      throw InputError("{} has no domain {}; did you mean {}?", show(folder_),
                       quote(request_.target), quote(nearest(request_.target, names)));
    }
    for (const auto& [name, files] : domains) {
      // The others only lend their topics, which may be known already.
      if (!request_.target.empty() && name != request_.target && knowledge_.contains(name))
        continue;
      corpora_[name] = read_corpus(files, settings_.get<ReadOptions>(), options_.least_count);
    }
    const SpelledSettings spelled = settings_.spelled();
    for (const Option& option : options_of<TopicOptions>())
      settings_hash_ += spelled.at(option.key) + " ";
    settings_hash_ += std::to_string(seed_);
  }

  [[nodiscard]] Topics priors_for(const std::string& target) const {
    Topics priors;
    for (const auto& [name, topics] : knowledge_) {
      if (name != target) priors.insert(priors.end(), topics.begin(), topics.end());
    }
    return priors;
  }

  Fits stage(SharedWork& work, std::string_view title, int round, Fits earlier, bool lifelong) {
    Names names;
    for (const auto& domain : corpora_) names.push_back(domain.first);
    if (world_.leads()) log::info("{} on {}", title, count_of(names.size(), "domain"));
    std::map<std::string, std::string> known;
    for (const auto& [name, topics] : lifelong ? knowledge_ : Knowledge())
      known[name] = to_state(topics).checksum();
    const auto name_of = [&](std::size_t i) {
      Hasher hasher;
      hasher.add(names[i])
          .add(corpora_[names[i]].fingerprint())
          .add(settings_hash_)
          .add(std::to_string(round));
      if (round > 0)
        hasher.add_values(earlier[names[i]].get<Array<std::int64_t>>("assignments").values);
      for (const auto& [name, checksum] : known) hasher.add(name == names[i] ? "" : checksum);
      return hasher.hex();
    };
    const std::vector<State> states = work.run(names.size(), name_of, [&](std::size_t i) {
      const Key key = Key(seed_).with("topics").with(names[i]).with(round);
      return sample(corpora_[names[i]], earlier[names[i]],
                    lifelong ? priors_for(names[i]) : Topics(), options_, key);
    });
    Fits fits;
    for (std::size_t i = 0; i < names.size(); ++i) fits[names[i]] = states[i];
    return fits;
  }

  const TopicRequest& request_;
  const Settings& settings_;
  TopicOptions options_ = settings_.get<TopicOptions>();
  int seed_ = settings_.get<SeededOptions>().seed;
  Path folder_ = settings_.get<DataOptions>().dir;
  Comm& world_;
  std::map<std::string, Corpus> corpora_;
  Knowledge knowledge_;
  Knowledge learned_;
  std::string settings_hash_;
};

}  // namespace

std::vector<DomainTopics> find_topics(const TopicRequest& request, const Settings& settings,
                                      Comm& world) {
  return Lifelong(request, settings, world).run();
}

}  // namespace kan::topics
