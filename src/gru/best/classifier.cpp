#include <algorithm>
#include <cmath>

#include "gru/best/ngram_model.hpp"
#include "gru/best/options.hpp"
#include "gru/family.hpp"

namespace kan {
namespace {

/// A GRU with attention, which gives each review a vector.
class Network {
 public:
  /// `copy` is the start of its paths.
  Network(Weights& weights, const std::string& copy)
      : gru_(weights.take_gru(copy + "kb")),
        attention_(weights.take_linear(copy + "attention", gru_.hidden(), 1)),
        word_projection_(gru_.weight_ih, std::vector<float>(3 * gru_.hidden())) {
    const std::int64_t gates = 3 * gru_.hidden();

    const Array<float> stored =
        weights.take(copy + feature_weights, {gates, NgramModel::features_per_token});
    for (std::int64_t i = 0; i < std::ssize(stored.values); ++i)
      feature_weights_.push_back(
          stored.values[i % gates * NgramModel::features_per_token + i / gates]);
  }

  [[nodiscard]] std::int64_t hidden() const { return gru_.hidden(); }

  Array<float> summarise(const Documents& documents, const std::vector<float>& features,
                         Workspace& workspace) const {
    const float* inputs = project(documents, features, workspace);
    return attend(workspace.run(gru_, documents, GruOutput::all_states, inputs), documents);
  }

 private:
  /// A token's features differ from place to place, but its word's part is made once.
  const float* project(const Documents& documents, const std::vector<float>& features,
                       Workspace& workspace) const {
    const Array<float> words = word_projection_(workspace.table.values);
    const std::size_t gates = words.shape[1];
    workspace.scratch.resize(std::max(workspace.scratch.size(), documents.total_tokens() * gates));
    float* out = workspace.scratch.data();
    auto feature = features.begin();
    for (int i = 0; i < documents.size(); ++i) {
      for (const std::int32_t row : documents.tokens(i)) {
        std::copy_n(&words.values[row * gates], gates, out);
        for (std::size_t first = 0; first < feature_weights_.size(); first += gates) {
          const float value = *feature++;
          for (std::size_t gate = 0; gate < gates; ++gate)
            out[gate] += value * feature_weights_[first + gate];
        }
        out += gates;
      }
    }
    return workspace.scratch.data();
  }

  /// The mean of each review's states, weighted by the softmax of their scores.
  [[nodiscard]] Array<float> attend(const Array<float>& states, const Documents& documents) const {
    const std::vector<float> scores = attention_(states).values;
    const std::size_t hidden = gru_.hidden();
    Array<float> reviews{{documents.size(), gru_.hidden()},
                         std::vector<float>(documents.size() * hidden)};
    std::size_t token = 0;
    for (int i = 0; i < documents.size(); ++i) {
      const auto mean = std::span(reviews.values).subspan(i * hidden, hidden);
      float total = 0;
      for (const std::size_t end = token + documents.length(i); token < end; ++token) {
        const float weight =
            std::exp(std::clamp(BestOptions::attention_sharpness * scores[token],
                                -BestOptions::safe_exponent, BestOptions::safe_exponent));
        for (std::size_t unit = 0; unit < hidden; ++unit)
          mean[unit] += weight * states.values[token * hidden + unit];
        total += weight;
      }
      for (float& value : mean) value /= total;
    }
    return reviews;
  }

  GruWeights gru_;
  Linear attention_;
  Linear word_projection_;
  std::vector<float> feature_weights_;  ///< [features, 3 hidden]
};

class BestClassifier final : public Classifier {
 public:
  BestClassifier(Weights& weights, const Settings& settings)
      : options_(settings.get<BestOptions>()),
        tail_tokens_(settings.get<TextOptions>().tail_tokens),
        ngrams_(weights.tensors),
        shared_(weights, ""),
        polarity_(weights.take_linear("polarity", shared_.hidden(), 1)) {
    for (int task = 0; task < weights.tasks(); ++task) {
      const std::string head = task_path(task, "head");
      if (weights.has(task_path(task, "attention/weight")))
        own_networks_.try_emplace(task, weights, task_path(task, ""));
      if (weights.has(head + "/weight")) {
        own_heads_.emplace(
            task, weights.take_linear(head, network_of(task).hidden(), weights.classes[task]));
      } else if (own_networks_.contains(task)) {
        throw InputError("a task has a network of its own, but no head");
      } else {
        biases_[task] = weights.take(head + "/bias", {2}).values;
      }
    }
  }

  Array<float> logits(int task, const Documents& documents, Workspace& workspace) const override {
    const std::vector<float> features = ngrams_.token_features(documents, tail_tokens_);
    const Array<float> reviews = network_of(task).summarise(documents, features, workspace);
    return ngrams_.blend(task, head(task, reviews), 1, ngrams_.logits(task, documents),
                         static_cast<float>(options_.ngram_weight));
  }

 private:
  [[nodiscard]] const Network& network_of(int task) const {
    return own_networks_.contains(task) ? own_networks_.at(task) : shared_;
  }

  [[nodiscard]] Array<float> head(int task, const Array<float>& reviews) const {
    if (own_heads_.contains(task)) return own_heads_.at(task)(reviews);
    const std::vector<float>& bias = biases_.at(task);
    Array<float> logits{{reviews.shape[0], 2}, {}};
    for (const float odds : polarity_(reviews).values)
      logits.values.insert(logits.values.end(), {bias[0], odds + bias[1]});
    return logits;
  }

  BestOptions options_;
  int tail_tokens_;
  NgramModel ngrams_;
  Network shared_;
  Linear polarity_;
  std::map<int, Network> own_networks_;
  std::map<int, Linear> own_heads_;
  std::map<int, std::vector<float>> biases_;  ///< of the tasks that share `polarity_`
};

}  // namespace

std::unique_ptr<Classifier> make_best_classifier(Weights& weights, const Settings& settings) {
  return std::make_unique<BestClassifier>(weights, settings);
}

}  // namespace kan
