#pragma once

#include "support/scratch.hpp"
#include "tables/labels.hpp"

namespace kan::test {

class Tables : public testing::Test {
 protected:
  /// Twelve rows of `pattern`, with {0} a review, {1} its stars, {2} its side and {3} the row's
  /// number.
  static std::string rows(const std::string& header, const char* pattern) {
    std::string bytes = header.empty() ? "" : header + "\n";
    for (int row = 0; row < 12; ++row) {
      const bool good = row % 2 == 0;
      bytes += fmt::format(fmt::runtime(pattern),
                           fmt::format("It was {} on day {}", good ? "fine" : "poor", row),
                           good ? 5 : 1, good ? "positive" : "negative", row + 1) +
               "\n";
    }
    return bytes;
  }

  ReviewFile read(const std::string& bytes, const ReadOptions& options = {}) {
    return read_reviews(scratch.write("r.csv", bytes), options);
  }

  Scratch scratch;
};

}  // namespace kan::test
