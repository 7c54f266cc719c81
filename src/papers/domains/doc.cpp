#include "papers/domains/doc.hpp"

#include <algorithm>
#include <cmath>

#include "model/scores.hpp"

namespace kan::doc {
namespace {

class DocClassifier final : public Classifier {
 public:
  explicit DocClassifier(Weights weights)
      : embedding_(weights.take("embedding", {Weights::any, Weights::any})) {
    const std::int64_t input = embedding_.shape[1];
    std::int64_t pooled = 0;
    for (const int width : widths) {
      // A window of the embedding's rows is one input vector, so the taps go before the columns.
      const Array<float> stored =
          weights.take(convolution_path(width) + "/weight", {Weights::any, input, width});
      Array<float> weight{{stored.shape[0], width * input}, stored.values};
      for (std::int64_t i = 0; i < std::ssize(stored.values); ++i)
        weight.values[(i / (input * width) * width + i % width) * input + i / width % input] =
            stored.values[i];
      convolutions_.emplace_back(
          weight, weights.take(convolution_path(width) + "/bias", {stored.shape[0]}).values);
      pooled += stored.shape[0];
    }
    layers_.push_back(weights.take_linear("dense", pooled));
    layers_.push_back(weights.take_linear(task_path(0, "head"), layers_[0].outputs()));
  }

  Array<float> logits(int /*task*/, const Documents& documents,
                      Workspace& /*workspace*/) const override {
    std::vector<float> pooled;
    for (int i = 0; i < documents.size(); ++i) {
      for (std::size_t kind = 0; kind < widths.size(); ++kind) {
        const Array<float> found =
            convolutions_[kind](windows(documents.tokens(i), widths.at(kind)));
        const std::size_t first = pooled.size();
        // From zero, which is the ReLU.
        pooled.resize(first + found.shape[1]);
        for (auto value = found.values.begin(); value != found.values.end();) {
          for (float& largest : std::span(pooled).subspan(first))
            largest = std::max(largest, *value++);
        }
      }
    }
    Array<float> units = layers_[0](pooled);
    for (float& unit : units.values) unit = std::max(unit, 0.0F);
    return layers_[1](units);
  }

 private:
  [[nodiscard]] Array<float> windows(std::span<const std::int32_t> rows, int width) const {
    const std::int64_t input = embedding_.shape[1];
    Array<float> all{{std::ssize(rows) - width + 1, width * input}, {}};
    all.values.reserve(all.shape[0] * all.shape[1]);
    for (std::int64_t start = 0; start < all.shape[0]; ++start) {
      for (const std::int32_t row : rows.subspan(start, width)) {
        const auto word = embedding_.values.begin() + row * input;
        all.values.insert(all.values.end(), word, word + input);
      }
    }
    return all;
  }

  Array<float> embedding_;
  std::vector<Linear> convolutions_, layers_;
};

}  // namespace

double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

void add_reviews(Documents& documents, std::span<const Words> reviews,
                 std::span<const std::int64_t> vocabulary, int label) {
  constexpr std::int32_t unknown_row = 1;
  for (const Words& review : reviews) {
    std::vector<std::int32_t> rows(std::max<std::size_t>(review.size(), widths.back()));
    std::ranges::transform(review, rows.begin(), [&](std::int64_t word) {
      const auto found = std::ranges::lower_bound(vocabulary, word);
      if (found == vocabulary.end() || *found != word) return unknown_row;
      return first_word_row + static_cast<std::int32_t>(found - vocabulary.begin());
    });
    documents.add(rows, label);
  }
}

std::unique_ptr<Classifier> make_classifier(const State& state) {
  return std::make_unique<DocClassifier>(Weights{state.group(tensors_group)});
}

Doc::Doc(const State& state, std::size_t domains, Network network)
    : vocabulary_(state.get<Array<std::int64_t>>("vocabulary").values),
      thresholds_(state.get<Array<double>>("thresholds").values),
      network_(std::move(network)) {
  const Shape& embedding = state.get<Array<float>>("tensors/embedding").shape;
  if (embedding.size() != 2 || embedding[0] != first_word_row + std::ssize(vocabulary_) ||
      thresholds_.size() != domains ||
      state.get<Array<float>>("tensors/tasks/0/head/bias").values.size() != domains) {
    throw InputError("the network does not fit its words and domains");
  }
}

std::vector<Verdict> Doc::recognise(std::span<const Words> reviews) {
  std::vector<Verdict> verdicts(reviews.size());
  if (reviews.empty()) return verdicts;
  Documents documents;
  add_reviews(documents, reviews, vocabulary_, 0);
  const Array<float> logits = network_(documents);
  for (int i = 0; i < documents.size(); ++i) {
    const auto row = row_of(logits, i);
    verdicts[i] = {best_class(row), sigmoid(row[best_class(row)])};
    for (std::size_t domain = 0; domain < row.size() && !reviews[i].empty(); ++domain) {
      verdicts[i].accepted |= sigmoid(row[domain]) >= thresholds_[domain];
    }
  }
  return verdicts;
}

}  // namespace kan::doc
