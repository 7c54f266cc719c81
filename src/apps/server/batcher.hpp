#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "model/predictor.hpp"

namespace kan::server {

/// Joins clients' texts into batches, and shares the workers among the clients by tokens. A free
/// worker takes what is there and never waits for more, starting with the client that has had
/// least. No piece of work is longer than one review's label, so a short request waits for one
/// batch.
class Batcher {
 public:
  struct Client {
    std::uint64_t id = 0;  ///< of its key or, without keys, of its connection
    std::function<bool()> has_gone = [] { return false; };
  };

  /// `on_batch` hears how many pieces each has.
  Batcher(int workers, std::size_t most_waiting, std::function<void(std::size_t)> on_batch);

  /// Waits for the answers. Throws Refusal at once if the queue has no room for them, and drops the
  /// rest of the work if the client goes.
  std::vector<Answer> answer(const Client& client, const Predictor& predictor, Question question,
                             Names texts, Names about = {});

  [[nodiscard]] std::size_t waiting() const;

 private:
  struct Request;
  struct Batch;

  /// A client's requests that have work which no worker has taken.
  struct Line {
    std::deque<Request*> requests;
    std::size_t waiting = 0;   ///< texts
    std::uint64_t served = 0;  ///< tokens, counted from where the others stood when it came
  };

  void admit(Request& request);
  void withdraw(Request& request);
  void work(const std::stop_token& stop);
  Batch take();
  void take_piece(Request& request, Batch& batch);

  std::size_t worker_count_;
  std::size_t most_waiting_;
  std::function<void(std::size_t)> on_batch_;
  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::map<std::uint64_t, Line> lines_;
  std::size_t waiting_ = 0;
  std::uint64_t least_served_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace kan::server
