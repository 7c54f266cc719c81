#include "papers/domains/torch/doc_training.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gru/torch/device.hpp"
#include "model/learning/update_folder.hpp"
#include "papers/domains/doc.hpp"

namespace kan::doc {

double threshold(std::span<const double> own_probabilities, double alpha) {
  double squares = 0;
  for (const double probability : own_probabilities)
    squares += (1 - probability) * (1 - probability);
  return std::max(0.5,
                  1 - alpha * std::sqrt(squares / static_cast<double>(own_probabilities.size())));
}

std::vector<std::int64_t> start(Learner& network, std::span<const Domain> domains,
                                const DomainReader& reader, const DocOptions& options) {
  std::vector<std::int64_t> vocabulary;
  std::map<std::uint32_t, int> counts;
  for (const Domain& domain : domains) {
    for (const Words& review : domain.train) {
      for (const std::uint32_t word : review) ++counts[word];
    }
  }
  std::vector<float> values(std::size_t{first_word_row} * reader.width());
  for (const auto& [word, count] : counts) {
    if (count < options.least_count) continue;
    vocabulary.push_back(word);
    std::vector<float> vector = reader.vector_of(word);
    Random random(Key(options.seed).with("doc").with("embedding").with(word));
    while (std::ssize(vector) < reader.width())
      vector.push_back(static_cast<float>(random.uniform(-0.25, 0.25)));
    values.insert(values.end(), vector.begin(), vector.end());
  }
  State state;
  state.set("tensors/embedding",
            Array<float>{{first_word_row + std::ssize(vocabulary), reader.width()}, values});
  network.load(state);
  return vocabulary;
}

State train(Learner& network, std::span<const Domain> domains,
            const std::vector<std::int64_t>& vocabulary, const DocOptions& options,
            Supervisor& supervisor) {
  Task task{.name = "domains"};
  for (const Domain& domain : domains) {
    add_reviews(task.train, domain.train, vocabulary, static_cast<int>(task.classes.size()));
    add_reviews(task.dev, domain.dev, vocabulary, static_cast<int>(task.classes.size()));
    task.classes.push_back(domain.name);
  }
  network.learn(task, 0, Key(options.seed).with("doc"), supervisor);

  const Array<float> logits = network.predict(0, task.train);
  std::vector<std::vector<double>> own(domains.size());
  for (int i = 0; i < task.train.size(); ++i) {
    own[task.train.label(i)].push_back(sigmoid(row_of(logits, i)[task.train.label(i)]));
  }
  Array<double> thresholds{{std::ssize(own)}, {}};
  for (const auto& shares : own) thresholds.values.push_back(threshold(shares, options.alpha));
  State state = network.save();
  state.set("vocabulary", Array<std::int64_t>{{std::ssize(vocabulary)}, vocabulary});
  state.set("thresholds", std::move(thresholds));
  return state;
}

State train_resumably(const Settings& settings, std::span<const Domain> domains,
                      const DomainReader& reader, const UpdateFolder& folder, Comm& world) {
  const auto device = choose_device(settings, world);
  const EmbeddingTable no_vectors{1, {0}};
  const auto network = make_network(settings, device->open(no_vectors, world));
  const auto options = settings.get<DocOptions>();
  const auto vocabulary = start(*network, domains, reader, options);
  UpdateSupervisor supervisor(*network, folder, settings.get<JobOptions>(), world);
  supervisor.resume();
  return train(*network, domains, vocabulary, options, supervisor);
}

}  // namespace kan::doc
