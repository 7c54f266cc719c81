#include "apps/server/listener.hpp"

#include <poll.h>
#include <sys/resource.h>

#include "base/error.hpp"

namespace kan::server {
namespace {

class OnAcceptingThread final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> work) override {
    work();
    return true;
  }
  void shutdown() override {}
};

/// As many as the limit on open files leaves room for, once that is raised as far as it goes.
int affordable_connections(int wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return static_cast<int>(std::min<rlim_t>(wanted, files.rlim_cur / 2));
}

}  // namespace

thread_local Listener::Connection* Listener::current_ = nullptr;

Listener::Listener(const ServerOptions& options) : options_(options), port_(options.port) {
  options_.max_connections = affordable_connections(options.max_connections);
  new_task_queue = [] { return std::make_unique<OnAcceptingThread>().release(); };
  set_tcp_nodelay(true);
  set_payload_max_length(options.max_body_bytes);
  set_keep_alive_timeout(options.idle_seconds);
  set_keep_alive_max_count(std::numeric_limits<int>::max());
  set_read_timeout(options.request_seconds);
  set_write_timeout(options.request_seconds);
  // The library's SO_REUSEPORT would let a second server quietly take half of the requests.
  set_socket_options(
      [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  if (port_ == 0) port_ = bind_to_any_port(options.host);
  if (options.port == 0 ? port_ < 0 : !bind_to_port(options.host, port_)) {
    throw InputError(
        "cannot listen on {}, port {}; give `serve.host` an address of this machine, and "
        "`serve.port` a free port or 0",
        quote(options.host), options.port);
  }
}

std::string Listener::url() const {
  const bool ipv6 = options_.host.find(':') != std::string::npos;
  return fmt::format("http://{}:{}", ipv6 ? "[" + options_.host + "]" : options_.host, port_);
}

std::size_t Listener::connections() const {
  const std::scoped_lock lock(mutex_);
  return connections_.size();
}

void Listener::answering(const std::function<void()>& work) {
  if (const std::scoped_lock lock(mutex_); !current_->closing)
    current_->deadline = Clock::time_point::max();
  const httplib::detail::scope_exit timed_again(
      [&] { allow(*current_, options_.request_seconds); });
  work();
}

void Listener::close_overdue() {
  const std::scoped_lock lock(mutex_);
  for (const Connection& connection : connections_) {
    if (connection.deadline < Clock::now()) ::shutdown(connection.socket, SHUT_RDWR);
  }
}

void Listener::drain() {
  draining_ = true;
  stop();
  while (is_running() || connections() > 0) {
    close_overdue();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

bool Listener::process_and_close_socket(int socket) {
  std::unique_lock lock(mutex_);
  if (std::ssize(connections_) >= options_.max_connections && make_room())
    released_.wait_for(lock, std::chrono::milliseconds(100));
  if (std::ssize(connections_) >= options_.max_connections) {
    const std::string_view body =
        R"({"error":"there are too many connections; try again shortly"})";
    const std::string busy = fmt::format(
        "HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nRetry-After: 1\r\n"
        "Connection: close\r\nContent-Length: {}\r\n\r\n{}",
        body.size(), body);
    send(socket, busy.data(), busy.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    ::shutdown(socket, SHUT_WR);
    close(socket);
    return false;
  }
  const auto connection = connections_.insert(connections_.end(), {socket});
  lock.unlock();
  allow(*connection, options_.request_seconds);
  try {
    std::thread(&Listener::converse, this, connection).detach();
  } catch (const std::system_error&) {
    release(connection);
  }
  return true;
}

/// Closes the connection that has kept us waiting longest, if any does.
bool Listener::make_room() {
  const auto is_spared = [](const Connection& one) {
    return one.closing || one.deadline == Clock::time_point::max();
  };
  Connection& oldest = *std::ranges::min_element(connections_, {}, [&](const Connection& one) {
    return std::pair(is_spared(one), one.since);
  });
  if (is_spared(oldest)) return false;
  oldest.closing = true;
  ::shutdown(oldest.socket, SHUT_RDWR);
  return true;
}

void Listener::converse(Place connection) {
  current_ = &*connection;
  try {
    httplib::detail::SocketStream stream(connection->socket, options_.request_seconds, 0,
                                         options_.request_seconds, 0);
    for (bool last = false; !last && await_request(stream);) {
      allow(*connection, options_.request_seconds);
      bool has_headers = false;
      const bool answered =
          process_request(stream, "", 0, "", 0, draining_, last,
                          [&](httplib::Request& /*request*/) { has_headers = true; });
      last = last || !answered || !has_headers || draining_;
      allow(*connection, last ? 1 : options_.idle_seconds);
    }
    // Closing on unread bytes would reset the connection, and lose the refusal that explains why.
    ::shutdown(connection->socket, SHUT_WR);
    allow(*connection, 1);
    for (std::array<char, 4096> rest{}; stream.read(rest.data(), rest.size()) > 0;) continue;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it costs only this connection
  }
  release(connection);
}

bool Listener::await_request(const httplib::Stream& stream) const {
  constexpr int pause_milliseconds = 200;
  pollfd socket{stream.socket(), POLLIN, 0};
  while (!stream.is_readable() && poll(&socket, 1, pause_milliseconds) <= 0) {
    if (draining_) return false;
  }
  return true;
}

void Listener::allow(Connection& connection, int seconds) {
  const std::scoped_lock lock(mutex_);
  connection.since = Clock::now();
  connection.deadline = connection.since + std::chrono::seconds(seconds);
}

void Listener::release(Place connection) {
  const std::scoped_lock lock(mutex_);
  close(connection->socket);
  connections_.erase(connection);
  released_.notify_all();
}

}  // namespace kan::server
