#include "gru/best/with_ngrams.hpp"

#include "base/log.hpp"
#include "gru/best/ngram_model.hpp"

namespace kan {
namespace {

Documents with_classes_swapped(const Documents& documents) {
  Documents swapped;
  for (int i = 0; i < documents.size(); ++i)
    swapped.add(documents.tokens(i), 1 - documents.label(i), documents.words(i));
  return swapped;
}

class WithNgrams final : public Learner {
 public:
  WithNgrams(std::unique_ptr<Learner> network, BestOptions options, int tail_tokens, Comm& group)
      : network_(std::move(network)),
        options_(std::move(options)),
        tail_tokens_(tail_tokens),
        group_(group) {}

  // The network goes first. Weights fitted to its reviews would give their labels away, and it
  // would trust its features too much. The n-grams take a second, so every rank learns them.
  void learn(const Task& task, int index, Key key, Supervisor& supervisor) override {
    const NgramModel::Fit fit = ngrams_.fit_of(task);
    const bool reversed = fit == NgramModel::Fit::reversed;
    if (fit == NgramModel::Fit::apart && task.classes.size() == 2 && group_.leads())
      log::info("{} asks something else than the earlier tasks, so it gets a network of its own",
                task.name);
    const auto for_network = [&](const Documents& documents) {
      return with_features(reversed ? with_classes_swapped(documents) : documents);
    };
    network_->learn({.name = task.name,
                     .classes = task.classes,
                     .train = for_network(task.train),
                     .dev = for_network(task.dev),
                     .apart = fit == NgramModel::Fit::apart},
                    index, key, supervisor);
    ngrams_.learn(task, fit, key.with("ngrams"));
  }

  Array<float> predict(int index, const Documents& documents) override {
    return ngrams_.blend(index, network_->predict(index, with_features(documents)), 1,
                         ngram_logits(index, documents), static_cast<float>(options_.ngram_weight));
  }

  Findings findings(std::span<const Task* const> tasks, std::span<const Key> keys) override {
    Findings found = network_->findings(tasks, keys);
    found.parameters += static_cast<std::int64_t>(ngrams_.parameters());
    for (int index = 0; index < std::ssize(tasks); ++index) {
      const Documents& test = tasks[index]->test;
      const Array<float> read = network_->predict(index, with_features(test));
      const Array<float> counted = ngram_logits(index, test);
      const auto share = static_cast<double>(tasks.size());
      found.scores["gru_alone"] +=
          accuracy(ngrams_.blend(index, read, 1, counted, 0), test) / share;
      found.scores["ngrams_alone"] +=
          accuracy(ngrams_.blend(index, read, 0, counted, 1), test) / share;
    }
    return found;
  }

  [[nodiscard]] State save() const override {
    State state = network_->save();
    state.nest(tensors_group, ngrams_.save());
    return state;
  }

  void load(const State& state) override {
    State rest = state;
    State tensors = rest.extract(tensors_group);
    ngrams_ = state.empty() ? NgramModel() : NgramModel(tensors);
    rest.nest(tensors_group, std::move(tensors));
    network_->load(rest);
  }

 private:
  [[nodiscard]] Documents with_features(Documents documents) const {
    documents.set_features(ngrams_.token_features(documents, tail_tokens_));
    return documents;
  }

  [[nodiscard]] Array<float> ngram_logits(int index, const Documents& documents) const {
    Array<float> logits = ngrams_.logits(index, documents, group_.rank(), group_.size());
    group_.sum(logits.values);
    return logits;
  }

  std::unique_ptr<Learner> network_;
  BestOptions options_;
  int tail_tokens_;
  Comm& group_;
  NgramModel ngrams_;
};

}  // namespace

std::unique_ptr<Learner> with_ngrams(std::unique_ptr<Learner> network, BestOptions options,
                                     int tail_tokens, Comm& group) {
  return std::make_unique<WithNgrams>(std::move(network), std::move(options), tail_tokens, group);
}

}  // namespace kan
