#include "gru/lsc/naive_bayes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "gru/family.hpp"
#include "gru/lsc/options.hpp"
#include "text/stop_words.hpp"
#include "text/tokenizer.hpp"

namespace kan::lsc {
namespace {

std::set<std::uint32_t> hashes_of(std::string_view words) {
  std::set<std::uint32_t> hashes;
  for (const std::string_view word : split(words, ' ')) hashes.insert(word_hash(word));
  return hashes;
}

/// Their counts are so large that the penalties would drag them, and every review with them, far
/// off.
std::set<std::uint32_t> empty_words() {
  std::set<std::uint32_t> hashes = hashes_of(stop_words);
  hashes.merge(hashes_of(
      ". , ; : ! ? ... -- - ( ) [ ] { } ' '' ` `` $ % & * + / # = @ < > ~ _ 's 'm 'd 'll 're 've"));
  for (int number = 0; number <= 100; ++number) hashes.insert(word_hash(std::to_string(number)));
  return hashes;
}

class LscClassifier final : public Classifier {
 public:
  LscClassifier(Weights& weights, LscOptions options) : options_(std::move(options)) {
    for (int task = 0; task < weights.tasks(); ++task)
      tasks_.push_back(NaiveBayes::take_from(weights.tensors, task));
  }

  Array<float> logits(int task, const Documents& documents,
                      Workspace& /*workspace*/) const override {
    return tasks_[task].logits(documents, options_);
  }

 private:
  LscOptions options_;
  std::vector<NaiveBayes> tasks_;
};

}  // namespace

Bag bag_of(const Documents& documents, int document, const LscOptions& options, Counted counted) {
  static const auto negations = hashes_of("not no never n't");
  static const auto marks = hashes_of(". , ; : ! ? ... -- ( )");
  static const auto empty = empty_words();
  std::map<Word, double> counts;
  double length = 0;
  bool negated = false;
  for (const std::uint32_t word : documents.words(document)) {
    negated = negated && !marks.contains(word);
    if (counted == Counted::all_words || !empty.contains(word)) {
      ++counts[negated ? ~Word{word} : Word{word}];
      ++length;
    }
    negated = negated || (options.negation && negations.contains(word));
  }
  return {{counts.begin(), counts.end()}, length, documents.label(document)};
}

WordTable WordTable::from(State state, std::int64_t classes) {
  WordTable table{state.take<Array<Word>>("words").values, state.take<Array<float>>("values")};
  if (table.values.shape != Shape{std::ssize(table.words), classes} || classes < 2 ||
      !std::ranges::is_sorted(table.words)) {
    throw InputError("a task's words and values do not fit each other");
  }
  return table;
}

State WordTable::save() const {
  State state;
  state.set("words", Array<Word>{{std::ssize(words)}, words});
  state.set("values", values);
  return state;
}

std::span<const float> WordTable::find(Word word) const {
  const auto found = std::ranges::lower_bound(words, word);
  if (found == words.end() || *found != word) return {};
  return std::span(values.values).subspan((found - words.begin()) * classes(), classes());
}

NaiveBayes NaiveBayes::take_from(State& tensors, int task) {
  const auto priors = tensors.take<Array<float>>(task_path(task, "log_priors")).values;
  return {WordTable::from(tensors.extract(task_path(task, "log_likelihoods")), std::ssize(priors)),
          priors};
}

Array<float> NaiveBayes::logits(const Documents& documents, const LscOptions& options, int first,
                                int stride) const {
  Array<float> all{{documents.size(), std::ssize(log_priors)},
                   std::vector<float>(documents.size() * log_priors.size())};
  for (int i = first; i < documents.size(); i += stride) {
    std::vector<double> sums(log_priors.begin(), log_priors.end());
    // The table decides which words count, and that of an early release holds stop words too.
    for (const auto& [word, count] : bag_of(documents, i, options, Counted::all_words).words) {
      const auto row = log_likelihoods.find(word);
      for (std::size_t label = 0; label < row.size(); ++label) sums[label] += count * row[label];
    }
    // Before rounding to float, which would lose the differences in a long review.
    const double largest = std::ranges::max(sums);
    std::ranges::transform(sums, &all.values[i * sums.size()],
                           [&](double sum) { return static_cast<float>(sum - largest); });
  }
  return all;
}

}  // namespace kan::lsc

std::unique_ptr<kan::Classifier> kan::make_lsc_classifier(Weights& weights,
                                                          const Settings& settings) {
  return std::make_unique<lsc::LscClassifier>(weights, settings.get<LscOptions>());
}
