#include "gru/vectors/synthetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.hpp"
#include "base/random.hpp"

namespace kan {
namespace {

constexpr std::array domains{"books", "cameras", "garden", "kitchen", "music", "toys"};
constexpr int vector_width = 48;
constexpr int shared_words = 16;  // of each polarity
constexpr int own_words = 3;      // of each polarity, in each domain
constexpr int filler_words = 200;

Key root() { return Key().with("synthetic"); }

std::string sentiment_word(std::string_view domain, bool positive, int index) {
  return fmt::format("{}{}{}", domain, positive ? "good" : "bad", index);
}

std::string filler_word(int index) { return fmt::format("word{}", index); }

std::string write_review(std::string_view domain, bool positive, Random& random) {
  constexpr double sentiment_share = 0.22;
  constexpr double own_share = 0.2;
  constexpr double contrary_share = 0.08;
  std::string text;
  for (int left = 10 + random.below(25); left > 0; --left) {
    if (random.uniform() < sentiment_share) {
      const bool own = random.uniform() < own_share;
      const bool agrees = random.uniform() >= contrary_share;
      const int index = random.below(own ? own_words : shared_words);
      text += sentiment_word(own ? domain : "", positive == agrees, index);
    } else {
      text += filler_word(random.below(filler_words));
    }
    text += ' ';
  }
  return text;
}

ReviewFile write_split(std::string_view domain, std::string_view split, int rows) {
  Random random(root().with(domain).with(split));
  ReviewFile file{fmt::format("synthetic {} {}", domain, split), {}};
  for (int row = 0; row < rows; ++row) {
    const bool positive = row % 2 == 0;
    file.reviews.push_back(
        {write_review(domain, positive, random), positive ? "positive" : "negative", row + 1});
  }
  return file;
}

class SyntheticVectors final : public WordVectors {
 public:
  SyntheticVectors() {
    for (int i = 0; i < filler_words; ++i) add(filler_word(i), 0);
    for (const bool positive : {false, true}) {
      const double polarity = positive ? 1 : -1;
      for (int i = 0; i < shared_words; ++i) add(sentiment_word("", positive, i), polarity);
      for (const char* domain : domains) {
        for (int i = 0; i < own_words; ++i) add(sentiment_word(domain, positive, i), polarity);
      }
    }
  }

  [[nodiscard]] int width() const override { return vector_width; }
  [[nodiscard]] std::size_t size() const override { return rows_.size(); }
  [[nodiscard]] std::string fingerprint() const override {
    return Hasher().add_values(values_).hex();
  }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view word) const override {
    const auto found = rows_.find(word);
    return found == rows_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::string_view word(std::int32_t row) const override {
    return std::ranges::find(rows_, row, [](const auto& entry) { return entry.second; })->first;
  }

  void read(std::span<const std::int32_t> rows, std::span<float> out) const override {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::copy_n(&values_[std::size_t{vector_width} * rows[i]], vector_width,
                  &out[vector_width * i]);
    }
  }

 private:
  void add(const std::string& word, double polarity) {
    constexpr double hint = 0.06;
    Random random(root().with(word));
    Random direction(root().with("polarity"));
    rows_.emplace(word, static_cast<std::int32_t>(rows_.size()));
    for (int i = 0; i < vector_width; ++i) {
      const double lean = direction.below(2) == 0 ? hint : -hint;
      values_.push_back(static_cast<float>(random.uniform(-1, 1) + polarity * lean));
    }
  }

  std::map<std::string, std::int32_t, std::less<>> rows_;
  std::vector<float> values_;
};

}  // namespace

TaskSources synthetic_tasks() {
  TaskSources sources;
  for (const char* domain : domains) {
    sources[fmt::format("synthetic_{}", domain)] = [domain] {
      return TaskText{write_split(domain, "train", 256), write_split(domain, "dev", 128),
                      write_split(domain, "test", 256)};
    };
  }
  return sources;
}

std::unique_ptr<WordVectors> synthetic_vectors() { return std::make_unique<SyntheticVectors>(); }

Corpus synthetic_timing_corpus(int max_tokens) {
  constexpr int words = 20'000;
  constexpr int width = 300;
  constexpr double median_length = 79;
  Random random(root().with("timing"));
  Corpus corpus;
  corpus.table = {width, std::vector<float>(std::size_t{words} * width)};
  for (float& value : corpus.table.values) value = static_cast<float>(random.uniform(-0.6, 0.6));

  Task& task = corpus.tasks["synthetic_timing"];
  task.name = "synthetic_timing";
  task.classes = {"negative", "positive"};
  for (int row = 0; row < 4500; ++row) {
    // Log-normal lengths, and Zipf's law for the words.
    const int length = 1 + static_cast<int>(median_length * std::exp(random.normal()));
    std::vector<std::int32_t> tokens(std::min(length, max_tokens));
    for (auto& token : tokens) token = static_cast<std::int32_t>(std::pow(words, random.uniform()));
    (row < 4000 ? task.train : task.dev).add(tokens, row % 2);
  }
  return corpus;
}

}  // namespace kan
