#include "kan/classic/with_ngrams.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "classic/polarity.hpp"
#include "kan/run/metrics.hpp"

namespace kan {
namespace {

struct TaskPart {
  bool reversed = false;  ///< its first class is the positive one
  std::vector<float> biases;
  std::optional<BucketTable> weights;  ///< its own, for more than two classes
};

Documents with_classes_swapped(const Documents& documents) {
  Documents swapped;
  for (int i = 0; i < documents.size(); ++i)
    swapped.add(documents.tokens(i), 1 - documents.label(i), documents.words(i));
  return swapped;
}

std::vector<bool> members(const Documents& documents, int label) {
  std::vector<bool> is_member(documents.size());
  for (int i = 0; i < documents.size(); ++i) is_member[i] = documents.label(i) == label;
  return is_member;
}

std::vector<float> notes_on(const Documents& documents, const Polarity& polarity, int tail_tokens) {
  // It brings a telling weight to the size of a word vector's values.
  constexpr float scale = 8;
  constexpr std::ptrdiff_t width = NgramOptions::notes_per_token;
  static_assert(width == Ngrams::longest_run);
  std::vector<float> notes;
  notes.reserve(documents.total_tokens() * width);
  for (int i = 0; i < documents.size(); ++i) {
    std::vector<float> weights = polarity.weights_along(documents.words(i));
    // An empty review has one token and no word.
    if (weights.empty()) weights.resize(documents.tokens(i).size() * width);
    const int tail = std::min(tail_tokens, documents.length(i));
    weights.erase(weights.begin() + (documents.length(i) - tail) * width,
                  weights.end() - tail * width);
    for (const float weight : weights) notes.push_back(scale * weight);
  }
  return notes;
}

/// Each class against the rest, from this task alone.
TaskPart learn_own_weights(std::span<const Ngrams> reviews, const Task& task, Key key) {
  const auto classes = static_cast<int>(task.classes.size());
  const std::vector<std::uint32_t> kept = buckets_in(reviews, 2);
  TaskPart part;
  BucketTable& weights = part.weights.emplace(classes);
  weights.include(kept);
  for (int label = 0; label < classes; ++label) {
    Polarity polarity;
    part.biases.push_back(polarity.learn(reviews, members(task.train, label), key));
    for (const std::uint32_t bucket : kept) weights.row(bucket)[label] = polarity.weight(bucket);
  }
  return part;
}

class WithNgrams final : public Learner {
 public:
  WithNgrams(std::unique_ptr<Learner> reader, const NgramOptions& options, Comm& group)
      : reader_(std::move(reader)), options_(options), group_(group) {}

  // The reader goes first. Weights fitted to its reviews would give their labels away, and it would
  // trust its notes too much. The n-grams take a second, so every rank learns them.
  void learn(const Task& task, int index, Key key, Supervisor& supervisor) override {
    std::vector<Ngrams> reviews;
    reviews.reserve(task.train.size());
    for (int i = 0; i < task.train.size(); ++i) reviews.emplace_back(task.train.words(i));
    const bool binary = task.classes.size() == 2;
    const bool reversed = binary && contradicts_the_past(reviews, task.train);
    const auto for_reader = [&](const Documents& documents) {
      return annotated(reversed ? with_classes_swapped(documents) : documents);
    };
    reader_->learn({task.name, task.classes, for_reader(task.train), for_reader(task.dev)}, index,
                   key, supervisor);
    if (binary) {
      const float bias =
          polarity_.learn(reviews, members(task.train, reversed ? 0 : 1), key.with("ngrams"));
      parts_.push_back({reversed, {0, bias}});
    } else {
      parts_.push_back(learn_own_weights(reviews, task, key.with("ngrams")));
    }
  }

  Array<float> predict(int index, const Documents& documents) override {
    return blend(index, reader_->predict(index, annotated(documents)), 1,
                 ngram_logits(index, documents), static_cast<float>(options_.weight));
  }

  void use_table(const EmbeddingTable& table) override { reader_->use_table(table); }

  Findings findings(std::span<const Task* const> tasks, std::span<const Key> keys) override {
    Findings found = reader_->findings(tasks, keys);
    found.parameters += static_cast<std::int64_t>(polarity_.weights());
    for (int index = 0; index < std::ssize(tasks); ++index) {
      const Documents& test = tasks[index]->test;
      const Array<float> read = reader_->predict(index, annotated(test));
      const Array<float> counted = ngram_logits(index, test);
      const auto share = static_cast<double>(tasks.size());
      found.scores["gru_alone"] += accuracy(blend(index, read, 1, counted, 0), test) / share;
      found.scores["ngrams_alone"] += accuracy(blend(index, read, 0, counted, 1), test) / share;
      if (const auto& own = parts_[index].weights) {
        found.parameters += static_cast<std::int64_t>(own->rows() * parts_[index].biases.size());
      }
    }
    return found;
  }

  [[nodiscard]] State save() const override {
    State state = reader_->save();
    state.nest("tensors/ngrams", polarity_.save());
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const auto& [reversed, biases, weights] = parts_[index];
      State own = weights ? weights->save() : State();
      own.set_integer("reversed", reversed ? 1 : 0);
      own.set("biases", Array<float>{{std::ssize(biases)}, biases});
      state.nest(group_of(index), std::move(own));
    }
    return state;
  }

  void load(const State& state) override {
    State readers;
    for (const auto& [path, value] : state.entries()) {
      if (path.find("/ngrams/") == std::string::npos) readers.set(path, value);
    }
    reader_->load(readers);
    polarity_ = state.empty() ? Polarity() : Polarity(state.group("tensors/ngrams"));
    parts_.clear();
    for (State own; !(own = state.group(group_of(parts_.size()))).empty();) {
      TaskPart& part = parts_.emplace_back(
          TaskPart{own.integer("reversed") != 0, own.get<Array<float>>("biases").values});
      if (part.biases.size() != 2) part.weights.emplace(own, static_cast<int>(part.biases.size()));
    }
  }

 private:
  static std::string group_of(std::size_t task) {
    return fmt::format("tensors/tasks/{}/ngrams", task);
  }

  [[nodiscard]] Documents annotated(Documents documents) const {
    if (options_.notes) documents.annotate(notes_on(documents, polarity_, options_.tail_tokens));
    return documents;
  }

  [[nodiscard]] bool contradicts_the_past(std::span<const Ngrams> reviews,
                                          const Documents& train) const {
    std::array<std::vector<double>, 2> scores;
    for (int i = 0; i < train.size(); ++i)
      scores.at(train.label(i)).push_back(polarity_.score(reviews[i]));
    return mean(scores[0]) > mean(scores[1]);
  }

  [[nodiscard]] Array<float> ngram_logits(int index, const Documents& documents) const {
    if (index >= std::ssize(parts_))
      throw InputError("the model has no n-grams for task {}", index);
    const auto& [reversed, biases, weights] = parts_[index];
    Array<float> logits{{documents.size(), std::ssize(biases)},
                        std::vector<float>(documents.size() * biases.size())};
    for (int i = group_.rank(); i < documents.size(); i += group_.size()) {
      const Ngrams review(documents.words(i));
      const auto row = std::span(logits.values).subspan(i * biases.size(), biases.size());
      std::ranges::copy(biases, row.begin());
      if (!weights) {
        row[1] += polarity_.score(review);
        continue;
      }
      for (const std::uint32_t bucket : review.buckets) {
        const std::span<const float> own = weights->find(bucket);
        for (std::size_t label = 0; label < own.size(); ++label)
          row[label] += review.scale * own[label];
      }
    }
    group_.sum(logits.values);
    return logits;
  }

  /// A weighted sum, back in the order of the task's classes.
  [[nodiscard]] Array<float> blend(int index, Array<float> read, float read_weight,
                                   const Array<float>& counted, float counted_weight) const {
    if (read.shape != counted.shape) throw InputError("a task's two heads do not fit each other");
    std::vector<float>& sums = read.values;
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] = read_weight * sums[i] + counted_weight * counted.values[i];
    for (std::size_t i = 1; parts_[index].reversed && i < sums.size(); i += 2)
      std::swap(sums[i - 1], sums[i]);
    return read;
  }

  std::unique_ptr<Learner> reader_;
  NgramOptions options_;
  Comm& group_;
  Polarity polarity_;
  std::vector<TaskPart> parts_;
};

}  // namespace

std::unique_ptr<Learner> with_ngrams(std::unique_ptr<Learner> reader, const NgramOptions& options,
                                     Comm& group) {
  return std::make_unique<WithNgrams>(std::move(reader), options, group);
}

}  // namespace kan
