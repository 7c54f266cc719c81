#pragma once

#include <httplib.h>

#include <list>

#include "apps/server/options.hpp"

namespace kan::server {

/// cpp-httplib's own pool gives a silent connection one of a few threads, for as long as it sends a
/// byte now and then. Here each has a thread and a deadline, and yields its place to a newcomer.
class Listener final : public httplib::Server {
 public:
  /// Takes the port. Throws InputError.
  explicit Listener(const ServerOptions& options);

  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::size_t connections() const;

  /// For a handler: while `work` runs, its connection is neither timed nor closed.
  void answering(const std::function<void()>& work);

  /// For one thread to call now and then.
  void close_overdue();

  /// Accepts no more, and returns once every request that has begun is answered or overdue.
  void drain();

 private:
  using Clock = std::chrono::steady_clock;
  struct Connection {
    int socket;
    Clock::time_point since = Clock::now();
    Clock::time_point deadline = Clock::time_point::max();  ///< that while it is being answered
    bool closing = false;
  };
  using Place = std::list<Connection>::iterator;

  bool process_and_close_socket(int socket) override;
  bool make_room();
  void converse(Place connection);
  bool await_request(const httplib::Stream& stream) const;
  void allow(Connection& connection, int seconds);
  void release(Place connection);

  static thread_local Connection* current_;

  ServerOptions options_;
  int port_;
  std::atomic<bool> draining_ = false;
  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::list<Connection> connections_;
};

}  // namespace kan::server
