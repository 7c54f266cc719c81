#pragma once

#include <list>

#include "catalogue/settings.hpp"
#include "experiment/records.hpp"
#include "model/learning/corpus.hpp"

namespace kan {

/// Without data.dir the data are synthetic. Throws InputError if vectors are given without it.
bool is_synthetic(const DataOptions& data);

/// The tasks that the settings name, and each sequence's order of them.
struct TaskOrders {
  explicit TaskOrders(const Settings& settings);

  /// The tasks that are in any order.
  [[nodiscard]] std::set<std::string> used() const;
  [[nodiscard]] Corpus load(const Settings& settings, const TextOptions& text) const;
  /// Tokenised, but not yet encoded.
  [[nodiscard]] Corpus load_for_encoder(const Settings& settings, const std::string& encoder,
                                        const std::set<std::string>& names) const;
  [[nodiscard]] TaskSources first_of(const Names& order) const {
    return {*sources.find(order.at(0))};
  }

  TaskSources sources;
  std::map<int, Names> orders;
};

struct RunRequest {
  RunIdentity identity;
  const Settings* settings;
  const Corpus* corpus;
};

/// What an experiment is to train: each method's settings, the data, and the runs.
class Plan {
 public:
  /// A method's settings are `base`, its recipe, and the user's choices. Runs of it in the output
  /// folder take the recipe's place, so that they resume when a release changes that.
  Plan(const Settings& base, const Overrides& overrides);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// Reads the data, and makes the runs. Throws InputError. `adapted` has, by task, the encoder for
  /// the orders that start with it.
  void load(const std::map<std::string, Path>& adapted = {});

  /// Whether any of its methods does.
  [[nodiscard]] bool reads_encoder() const;
  /// A config file that gives this plan again.
  [[nodiscard]] std::string to_toml() const;
  /// Equal on ranks that see the same data and settings.
  [[nodiscard]] std::string fingerprint() const;

  Settings shared;
  ExperimentOptions experiment;
  JobOptions job;
  std::list<Corpus> corpora;  ///< one for each truncation in use, and the encoder's
  std::vector<RunRequest> runs;

 private:
  const Corpus& corpus_of(const std::string& method, const TaskOrders& tasks);

  std::map<std::string, Settings> by_method_;
};

}  // namespace kan
