// Lifelong sentiment classification (Chen, Ma and Liu 2015): naive Bayes whose counts start from
// those of all past tasks.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/mean.hpp"
#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "gru/lsc/learner.hpp"
#include "gru/lsc/virtual_counts.hpp"

namespace kan {
namespace {

using namespace lsc;

/// Whether two tasks of two classes lean opposite ways on the words that they share.
bool are_opposed(const WordTable& one, const WordTable& other) {
  std::array<double, 2> sums{};
  double products = 0;
  double shared = 0;
  for (const Word word : one.words) {
    const auto own = one.find(word);
    const auto others = other.find(word);
    if (others.empty()) continue;
    const double lean = std::log((1 + own[1]) / (1 + own[0]));
    const double other_lean = std::log((1 + others[1]) / (1 + others[0]));
    sums[0] += lean;
    sums[1] += other_lean;
    products += lean * other_lean;
    ++shared;
  }
  return products * shared < sums[0] * sums[1];
}

struct LearnedTask {
  std::string classes;
  WordTable counts;
  NaiveBayes classifier;
  bool replaced = false;
};

class Lsc final : public Learner {
 public:
  Lsc(const Settings& settings, Comm& group)
      : options_(settings.get<LscOptions>()), group_(group) {}

  // Descent takes one review at a time, so every rank repeats it. It takes seconds, so a task that
  // is stopped starts again.
  void learn(const Task& task, int /*index*/, Key key, Supervisor& supervisor) override {
    std::array<float, 1> stop{supervisor.poll({.phase = "sgd"}).stop ? 1.0F : 0.0F};
    group_.sum(stop);
    if (stop[0] > 0) {
      supervisor.last_checkpoint();
      throw Stopped();
    }
    if (task.replaces) tasks_.at(*task.replaces).replaced = true;
    Stopwatch clock;
    const std::vector<Bag> bags = bags_of(task.train);
    LearnedTask learned{fmt::format("{}", fmt::join(task.classes, "\n")),
                        count_words(bags, static_cast<int>(task.classes.size()))};
    VirtualCounts counts(options_, bags, learned.counts, past_for(learned));
    descend(counts, key, [&](int epoch, double objective) {
      const double training_seconds = clock.lap();
      supervisor.record({.phase = "sgd",
                         .epoch = epoch,
                         .loss = (1 - objective) / 2,
                         .dev_accuracy = accuracy(score(counts.classifier(), task.dev), task.dev),
                         .best = true,
                         .tokens = static_cast<std::int64_t>(task.train.total_tokens()),
                         .training_seconds = training_seconds,
                         .validation_seconds = clock.lap()});
    });
    learned.classifier = counts.classifier();
    tasks_.push_back(std::move(learned));
  }

  Array<float> predict(int index, const Documents& documents) override {
    if (index >= std::ssize(tasks_)) throw InputError("the model has no counts for task {}", index);
    return score(tasks_[index].classifier, documents);
  }

  /// The paper's kinder figures, for which each task in turn is the last. Ranks share the tasks.
  Findings findings(std::span<const Task* const> tasks, std::span<const Key> keys) override {
    using Source = VirtualCounts::Source;
    constexpr std::array names{"own_counts", "past_counts", "pooled_counts", "each_task_last"};
    std::vector<float> scores(names.size() * tasks.size());
    for (std::size_t task = group_.rank(); task < tasks.size(); task += group_.size()) {
      const Documents& test = tasks[task]->test;
      const std::vector<Bag> bags = bags_of(tasks[task]->train);
      VirtualCounts counts(options_, bags, tasks_[task].counts, past_for(tasks_[task]));
      const auto measure = [&](std::size_t figure, Source source) {
        scores[figure * tasks.size() + task] =
            static_cast<float>(accuracy(counts.classifier(source).logits(test, options_), test));
      };
      measure(0, Source::own);
      measure(1, Source::past);
      measure(2, Source::virtual_counts);
      descend(counts, keys[task], [](int, double) {});
      measure(3, Source::virtual_counts);
    }
    group_.sum(scores);

    Findings found;
    for (std::size_t figure = 0; figure < names.size(); ++figure) {
      const auto own = std::span(scores).subspan(figure * tasks.size(), tasks.size());
      found.scores[names.at(figure)] = mean(std::vector<double>(own.begin(), own.end()));
    }
    for (const LearnedTask& task : tasks_) {
      found.parameters += std::ssize(task.classifier.log_likelihoods.values.values);
    }
    return found;
  }

  [[nodiscard]] State save() const override {
    State tensors;
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      const auto& [classes, counts, classifier, replaced] = tasks_[task];
      tensors.set(task_path(task, "classes"), classes);
      tensors.set(task_path(task, "log_priors"),
                  Array<float>{{counts.classes()}, classifier.log_priors});
      tensors.nest(task_path(task, "counts"), counts.save());
      tensors.nest(task_path(task, "log_likelihoods"), classifier.log_likelihoods.save());
    }
    State state;
    state.nest(tensors_group, std::move(tensors));
    return state;
  }

  void load(const State& state) override {
    tasks_.clear();
    State tensors = state.group(tensors_group);
    for (int task = 0; tensors.entries().contains(task_path(task, "classes")); ++task) {
      const auto classifier = NaiveBayes::take_from(tensors, task);
      tasks_.push_back({tensors.text(task_path(task, "classes")),
                        WordTable::from(tensors.extract(task_path(task, "counts")),
                                        std::ssize(classifier.log_priors)),
                        classifier});
    }
  }

 private:
  [[nodiscard]] std::vector<Bag> bags_of(const Documents& documents) const {
    std::vector<Bag> bags(documents.size());
    for (int i = 0; i < documents.size(); ++i) bags[i] = bag_of(documents, i, options_);
    return bags;
  }

  /// The counts of the other tasks whose classes can be matched with this one's.
  [[nodiscard]] std::vector<WordTable> past_for(const LearnedTask& task) const {
    std::vector<WordTable> past;
    for (const LearnedTask& other : tasks_) {
      const bool same_names = other.classes == task.classes;
      const bool both_binary = other.counts.classes() == 2 && task.counts.classes() == 2;
      if (&other == &task || other.replaced || other.counts.classes() != task.counts.classes() ||
          !(same_names || both_binary)) {
        continue;
      }
      std::vector<float>& counts = past.emplace_back(other.counts).values.values;
      // Classes are in the order of their names, so "happy" comes before "sad".
      if (same_names || !are_opposed(task.counts, other.counts)) continue;
      for (std::size_t i = 0; i < counts.size(); i += 2) std::swap(counts[i], counts[i + 1]);
    }
    return past;
  }

  void descend(VirtualCounts& counts, Key key,
               const std::function<void(int, double)>& report) const {
    constexpr double settled = 1e-3;
    double objective = counts.objective();
    for (int epoch = 1; epoch <= options_.max_epochs; ++epoch) {
      counts.train_epoch(key.with(epoch));
      const double before = std::exchange(objective, counts.objective());
      report(epoch, objective);
      if (std::abs(objective - before) < settled) return;
    }
  }

  [[nodiscard]] Array<float> score(const NaiveBayes& classifier, const Documents& documents) const {
    Array<float> logits = classifier.logits(documents, options_, group_.rank(), group_.size());
    group_.sum(logits.values);
    return logits;
  }

  LscOptions options_;
  Comm& group_;
  std::vector<LearnedTask> tasks_;
};

}  // namespace

std::unique_ptr<Learner> make_lsc(const Settings& settings, Comm& group) {
  return std::make_unique<Lsc>(settings, group);
}

}  // namespace kan
