#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include "base/stopwatch.hpp"
#include "model/predictor.hpp"

namespace kan {

/// The ready model for other languages. It is opened, and its encoder fetched, on first use.
class MultilingualModel {
 public:
  explicit MultilingualModel(Settings settings);

  /// Null if it cannot be had. One foreign review must not end a run on a machine without a
  /// network.
  [[nodiscard]] const Predictor* get() const;

 private:
  Settings settings_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Predictor> predictor_;
  mutable std::optional<Stopwatch> failed_;
};

/// Lets that model answer in place of a ready task, where a text is foreign to that task.
std::unique_ptr<Answerer> with_other_languages(std::unique_ptr<Answerer> english,
                                               const Opening& opening);

}  // namespace kan
