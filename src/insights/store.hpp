#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include "base/locks.hpp"
#include "insights/reading.hpp"

namespace kan::insights {

/// Readings on disk, by a hash of their texts. Only their places stay in memory.
class ReadingStore {
 public:
  /// With a `folder`, they stay there for later runs under the same `signature`, and a run that was
  /// stopped loses only its last few. Otherwise they lie in a temporary file that has no name.
  ReadingStore(const Path& folder, const std::string& signature);

  [[nodiscard]] bool has(std::string_view text) const;
  /// Nothing if it has none for that text.
  [[nodiscard]] std::optional<ReviewReading> find(std::string_view text) const;
  void add(std::string_view text, const ReviewReading& reading);

 private:
  struct Header;

  [[nodiscard]] std::optional<std::pair<Header, std::string>> read_at(std::int64_t place) const;
  void index();
  [[noreturn]] void fail() const;

  Path file_;
  std::optional<FileLock> lock_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::unordered_map<std::uint64_t, std::int64_t> places_;
  std::int64_t end_ = 0;
};

}  // namespace kan::insights
