#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "infer/predictor.hpp"

namespace kan::server {

/// Joins callers' texts into batches. A free worker takes what is there and never waits for more,
/// and callers take turns text by text, so a long request does not hold up a short one.
class Batcher {
 public:
  /// `on_batch` hears how many texts each has.
  Batcher(int workers, std::size_t most_waiting, std::function<void(std::size_t)> on_batch);

  /// Waits for the answers. Throws Refusal at once if the queue has no room for them.
  std::vector<Answer> answer(const Predictor& predictor, Question question, Names texts,
                             Names about = {});

  [[nodiscard]] std::size_t waiting() const;

 private:
  struct Request;
  struct Batch;

  void work(const std::stop_token& stop);
  Batch take();

  std::size_t worker_count_;
  std::size_t most_waiting_;
  std::function<void(std::size_t)> on_batch_;
  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request*> queue_;  ///< those with texts that no worker has taken
  std::size_t waiting_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace kan::server
