#include "kan/domains/doc.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kan {
namespace {

constexpr std::int32_t unknown_row = 1;
constexpr std::int32_t first_word_row = 2;

double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace

double doc_threshold(std::span<const double> own_probabilities, double alpha) {
  double squares = 0;
  for (const double probability : own_probabilities)
    squares += (1 - probability) * (1 - probability);
  return std::max(0.5,
                  1 - alpha * std::sqrt(squares / static_cast<double>(own_probabilities.size())));
}

Doc::Doc(std::span<const Domain> domains, const DomainReader& reader, const Settings& settings,
         const std::shared_ptr<Engine>& engine)
    : key_(Key(settings.integer("experiment.seed")).with("doc")),
      alpha_(settings.real("doc.alpha")),
      network_(make_doc_network(settings, engine)) {
  std::map<std::uint32_t, int> counts;
  for (const Domain& domain : domains) {
    for (const Words& review : domain.train) {
      for (const std::uint32_t word : review) ++counts[word];
    }
  }
  std::vector<float> values(std::size_t{first_word_row} * reader.width());
  for (const auto& [word, count] : counts) {
    if (count < settings.integer("doc.least_count")) continue;
    vocabulary_.push_back(word);
    std::vector<float> start = reader.vector_of(word);
    Random random(key_.with("embedding").with(word));
    while (std::ssize(start) < reader.width())
      start.push_back(static_cast<float>(random.uniform(-0.25, 0.25)));
    values.insert(values.end(), start.begin(), start.end());
  }
  State state;
  state.set("tensors/embedding",
            Array<float>{{first_word_row + std::ssize(vocabulary_), reader.width()}, values});
  network_->load(state);
}

Doc::Doc(const State& state, std::size_t domains, const Settings& settings,
         const std::shared_ptr<Engine>& engine)
    : alpha_(0),
      vocabulary_(state.get<Array<std::int64_t>>("vocabulary").values),
      thresholds_(state.get<Array<double>>("thresholds").values),
      network_(make_doc_network(settings, engine)) {
  const Shape& embedding = state.get<Array<float>>("tensors/embedding").shape;
  if (embedding.size() != 2 || embedding[0] != first_word_row + std::ssize(vocabulary_) ||
      thresholds_.size() != domains ||
      state.get<Array<float>>("tensors/tasks/0/head/bias").values.size() != domains) {
    throw InputError("the network does not fit its words and domains");
  }
  network_->load(state);
}

State Doc::save() const {
  State state = network_->save();
  state.set("vocabulary", Array<std::int64_t>{{std::ssize(vocabulary_)}, vocabulary_});
  state.set("thresholds", Array<double>{{std::ssize(thresholds_)}, thresholds_});
  return state;
}

void Doc::add_to(Documents& documents, std::span<const Words> reviews, int label) const {
  for (const Words& review : reviews) {
    std::vector<std::int32_t> rows(std::max<std::size_t>(review.size(), doc_least_tokens));
    std::ranges::transform(review, rows.begin(), [&](std::int64_t word) {
      const auto found = std::ranges::lower_bound(vocabulary_, word);
      if (found == vocabulary_.end() || *found != word) return unknown_row;
      return first_word_row + static_cast<std::int32_t>(found - vocabulary_.begin());
    });
    documents.add(rows, label);
  }
}

void Doc::train(std::span<const Domain> domains, Supervisor& supervisor) {
  Task task{.name = "domains"};
  for (const Domain& domain : domains) {
    add_to(task.train, domain.train, static_cast<int>(task.classes.size()));
    add_to(task.dev, domain.dev, static_cast<int>(task.classes.size()));
    task.classes.push_back(domain.name);
  }
  network_->learn(task, 0, key_, supervisor);

  const Array<float> logits = network_->predict(0, task.train);
  std::vector<std::vector<double>> own(domains.size());
  for (int i = 0; i < task.train.size(); ++i) {
    own[task.train.label(i)].push_back(sigmoid(row_of(logits, i)[task.train.label(i)]));
  }
  for (const auto& shares : own) thresholds_.push_back(doc_threshold(shares, alpha_));
}

std::vector<Verdict> Doc::recognise(std::span<const Words> reviews) {
  std::vector<Verdict> verdicts(reviews.size());
  if (reviews.empty()) return verdicts;
  Documents documents;
  add_to(documents, reviews, 0);
  const Array<float> logits = network_->predict(0, documents);
  for (int i = 0; i < documents.size(); ++i) {
    const auto row = row_of(logits, i);
    verdicts[i] = {best_class(row), sigmoid(row[best_class(row)])};
    for (std::size_t domain = 0; domain < row.size() && !reviews[i].empty(); ++domain) {
      verdicts[i].accepted |= sigmoid(row[domain]) >= thresholds_[domain];
    }
  }
  return verdicts;
}

}  // namespace kan
