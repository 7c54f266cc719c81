#include "papers/domains/torch/benchmark.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "catalogue/settings.hpp"
#include "gru/torch/device.hpp"
#include "model/learning/shared_work.hpp"
#include "papers/domains/detectors.hpp"
#include "papers/domains/doc.hpp"
#include "papers/domains/torch/doc_training.hpp"
#include "papers/domains/train.hpp"
#include "papers/domains/word_counts.hpp"

namespace kan {
namespace {

constexpr std::array figure_names{"svm",    "cbs",         "cumulative",      "doc",
                                  "counts", "add_seconds", "rebuild_seconds", "retrained"};

struct Unwatched final : Supervisor {
  Requests poll(const Position& /*position*/) override { return {.stop = stop_requested()}; }
  void record(const EpochRecord& /*epoch*/) override {}
  void checkpoint() override {}
};

/// One choice of seen domains, which come first in `domains`.
class Trial {
 public:
  Trial(std::vector<Domain> domains, int seen, const Settings& settings)
      : domains_(std::move(domains)), seen_(seen), settings_(settings) {
    for (int domain = 0; domain < std::ssize(domains_); ++domain) {
      std::ranges::copy(domains_[domain].test, std::back_inserter(tests_));
      truths_.resize(tests_.size(), domain);
    }
  }

  State run(const DomainReader& reader, const std::shared_ptr<Engine>& engine) {
    const auto known = std::span<const Domain>(domains_).first(seen_);
    const auto detectors = settings_.get<DetectorOptions>();
    Detectors svm(known, Detectors::Space::words, detectors);
    score("svm", svm);

    Stopwatch clock;
    Detectors cbs(known, Detectors::Space::similarities, detectors);
    figures_.set_real("rebuild_seconds", clock.lap());
    score("cbs", cbs);

    clock.lap();
    Detectors cumulative(known.first(2), Detectors::Space::similarities, detectors);
    figures_.set_real("add_seconds", clock.lap());
    figures_.set_real("retrained", 1);
    for (int count = 3; count <= seen_; ++count) {
      figures_.set_real("retrained",
                        static_cast<double>(cumulative.add(known.first(count), detectors).size()));
      figures_.set_real("add_seconds", clock.lap());
    }
    score("cumulative", cumulative);

    WordCounts counts(known);
    score("counts", counts);

    const auto network = doc::make_network(settings_, engine);
    const auto options = settings_.get<DocOptions>();
    Unwatched supervisor;
    const State trained = doc::train(*network, known, doc::start(*network, known, reader, options),
                                     options, supervisor);
    doc::Doc doc(trained, known.size(),
                 [&](const Documents& documents) { return network->predict(0, documents); });
    score("doc", doc);
    return figures_;
  }

 private:
  void score(const std::string& system, Recogniser& recogniser) {
    figures_.set_real(system, open_macro_f1(recogniser.recognise(tests_), truths_, seen_,
                                            static_cast<int>(domains_.size())));
  }

  std::vector<Domain> domains_;
  int seen_;
  const Settings& settings_;
  std::vector<Words> tests_;
  std::vector<int> truths_;
  State figures_;
};

std::string fingerprint_of(const std::vector<Domain>& domains, const DomainReader& reader,
                           const Settings& settings) {
  Hasher hasher;
  for (const Domain& domain : domains) {
    for (const Words& review : domain.train) hasher.add_values(review);
  }
  for (const auto& [key, value] : settings.spelled()) {
    if (!key.starts_with("run.") && !key.starts_with("data.")) hasher.add(value);
  }
  return hasher.add(reader.vectors_fingerprint()).hex();
}

}  // namespace

double open_macro_f1(std::span<const Verdict> verdicts, std::span<const int> truths, int seen,
                     int domains) {
  const bool rejects = seen < domains;
  std::vector<int> answers;
  std::vector<int> labels;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    answers.push_back(verdicts[i].accepted || !rejects ? verdicts[i].domain : seen);
    labels.push_back(std::min(truths[i], seen));
  }
  return Confusion(answers, labels, seen + 1).macro_f1();
}

std::vector<OpenResult> benchmark_domains(const Settings& settings,
                                          const std::vector<double>& shares, int repeats,
                                          const Path& out, Comm& world) {
  world.set_deadline(no_deadline);
  std::unique_ptr<DomainSource> source;
  std::vector<Domain> domains;
  together(world, [&] {
    source = std::make_unique<DomainSource>(settings);
    for (const std::string& name : source->names)
      domains.push_back(source->reader.for_benchmark(name, source->files.at(name)));
  });
  const std::string fingerprint = fingerprint_of(domains, source->reader, settings);
  require_agreement(world, fingerprint, "data or settings");

  std::vector<OpenResult> results;
  results.reserve(shares.size());
  for (const double share : shares) {
    results.push_back(
        {share, std::max(2, static_cast<int>(share * static_cast<double>(domains.size()) + 1e-9))});
  }
  const auto device = choose_device(settings, world);
  const EmbeddingTable no_vectors{1, {0}};
  SharedWork work(world, std::max(1, settings.get<JobOptions>().group_size), out);
  const auto engine = device->open(no_vectors, work.group());
  const auto trials = work.run(
      results.size() * repeats,
      [&](std::size_t trial) {
        return fmt::format("{}-{}-{}", fingerprint, results[trial / repeats].seen, trial % repeats);
      },
      [&](std::size_t trial) {
        const int seen = results[trial / repeats].seen;
        const Key key = Key(settings.get<SeededOptions>().seed).with("seen").with(trial % repeats);
        std::vector<Domain> shuffled;
        for (const int domain : Random(key).permutation(domains.size()))
          shuffled.push_back(domains[domain]);
        if (work.group().leads())
          log::info("{} of {} domains seen, repeat {}", seen, domains.size(), trial % repeats + 1);
        return Trial(std::move(shuffled), seen, settings).run(source->reader, engine);
      });
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    for (const char* name : figure_names)
      results[trial / repeats].figures[name].push_back(trials[trial].real(name));
  }
  return results;
}

}  // namespace kan
