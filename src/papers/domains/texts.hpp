#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/vector_file.hpp"
#include "papers/domains/recogniser.hpp"
#include "tables/task_source.hpp"

namespace kan {

/// What a rejected review's domain is called.
constexpr std::string_view unknown_domain = "unknown";

Words words_of(std::string_view text, int max_tokens);

/// Reads domains from the files of tasks, whose labels are not needed.
class DomainReader {
 public:
  /// `vectors` may be null.
  DomainReader(const Settings& settings, std::unique_ptr<WordVectors> vectors);

  /// From all but a test file, nine to one into train and dev. Throws InputError for too few.
  Domain for_training(const std::string& name, const TaskFiles& files);
  /// From all the files, 60 to 10 to 30.
  Domain for_benchmark(const std::string& name, const TaskFiles& files);

  [[nodiscard]] std::string vectors_fingerprint() const {
    return vectors_ ? vectors_->fingerprint() : "";
  }
  /// The width of `vector_of`.
  [[nodiscard]] int width() const;
  /// Empty for a word without one.
  [[nodiscard]] std::vector<float> vector_of(std::uint32_t word) const;

 private:
  /// Distinct reviews in a random order, at most domains.max_rows.
  std::vector<Words> sample(const std::string& name, const TaskFiles& files);

  ReadOptions reading_;
  int max_rows_;
  int max_tokens_;
  std::unique_ptr<WordVectors> vectors_;
  std::unordered_map<std::uint32_t, std::int32_t> rows_;
};

}  // namespace kan
