#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tables/task_source.hpp"

namespace kan::topics {

/// One domain's sentences, as numbers of its own words.
struct Corpus {
  Names words;
  std::vector<std::int32_t> tokens;
  std::vector<std::size_t> starts = {0};

  [[nodiscard]] std::size_t sentences() const { return starts.size() - 1; }
  [[nodiscard]] std::span<const std::int32_t> sentence(std::size_t index) const {
    return std::span(tokens).subspan(starts[index], starts[index + 1] - starts[index]);
  }
  [[nodiscard]] std::string fingerprint() const;
};

/// The domains of a folder, or the one of a file: NAME.docs with NAME.vocab, in the folder or in
/// NAME/, or else reviews as for tasks. Throws InputError.
std::map<std::string, TaskFiles> find_domains(const Path& place);

/// Reviews are split into sentences, and lose stop words and those that occur less than
/// `least_count` times. Throws InputError, also for an empty domain.
Corpus read_corpus(const TaskFiles& files, const ReadOptions& options, int least_count);

/// In how many sentences words occur.
class Occurrences {
 public:
  explicit Occurrences(const Corpus& corpus);

  [[nodiscard]] double of(int word) const {
    return static_cast<double>(sentences_with_[word].size());
  }
  [[nodiscard]] double of_both(int one, int other) const;
  [[nodiscard]] double pmi(int one, int other) const;
  /// Mimno et al. 2011, for a topic's words with the likeliest first.
  [[nodiscard]] double coherence(std::span<const int> words) const;

 private:
  double sentences_;
  std::vector<std::vector<std::size_t>> sentences_with_;
};

}  // namespace kan::topics
