#include "apps/server/server.hpp"

#include <netdb.h>

#include <csignal>
#include <future>

#include "apps/server/assets.hpp"
#include "apps/server/held_bytes.hpp"
#include "apps/server/listener.hpp"
#include "apps/server/metrics.hpp"
#include "apps/server/refusal.hpp"
#include "apps/server/routes.hpp"
#include "apps/server/watched.hpp"
#include "base/stopwatch.hpp"

namespace kan::server {
namespace {

using httplib::Request;
using httplib::Response;
using Handled = httplib::Server::HandlerResponse;

constinit std::atomic<bool> told_to_end = false;

/// A second signal ends the process at once.
void catch_ending_signals() {
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  action.sa_handler = [](int /*signal*/) { told_to_end = true; };
  for (const int number : {SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
}

void reply(Response& response, const Json& json) {
  response.set_content(to_line(json), "application/json");
}

void refuse(Response& response, const Refusal& refusal) {
  response.status = refusal.status;
  if (refusal.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (refusal.status == 429 || refusal.status == 503) response.set_header("Retry-After", "1");
  reply(response, {{"error", refusal.what()}});
}

/// By its addresses, since a name may stand for any. The listener explains one that has none.
bool reaches_beyond_loopback(const std::string& host) {
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, nullptr, &found) != 0) return host.empty();
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> all(found, freeaddrinfo);
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> spelled{};
    getnameinfo(one->ai_addr, one->ai_addrlen, spelled.data(), spelled.size(), nullptr, 0,
                NI_NUMERICHOST);
    const std::string_view address = spelled.data();
    if (!address.starts_with("127.") && address != "::1") return true;
  }
  return false;
}

class Service {
 public:
  Service(const Served& model, const ServerOptions& options)
      : options_(options),
        keys_(options.keys, OnFault::drop_old,
              [this] {
                return options_.keys.empty() ? nullptr : std::make_shared<Keys>(options_.keys);
              }),
        listener_(options),
        model_(model.file, OnFault::keep_old, model.open),
        batcher_(model.threads, options.max_waiting, [this](std::size_t texts) {
          metrics_.batches.Observe(static_cast<double>(texts));
        }) {
    add_routes();
    add_guards();
    check_keys();
  }

  void run(const std::function<void(const std::string&)>& ready) {
    catch_ending_signals();
    ready(listener_.url());
    // Opening a model takes a while, and deadlines and keys must be kept up meanwhile.
    const std::jthread watcher([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(tick))
        note_reload("model", model_.update());
    });
    auto accepting =
        std::async(std::launch::async, [this] { return listener_.listen_after_bind(); });
    while (accepting.wait_for(tick) == std::future_status::timeout &&
           !(told_to_end && listener_.is_running())) {
      note_reload("keys", keys_.update());
      listener_.close_overdue();
    }
    log::info("ending, once the requests in hand are answered");
    listener_.drain();
    if (!accepting.get()) throw Error("{} accepts no more connections", listener_.url());
  }

 private:
  static constexpr std::chrono::milliseconds tick{50};

  void check_keys() const {
    const auto keys = keys_.get();
    const auto model = model_.get();
    if (keys && model) keys->warn_of_others_than(model->model().task_names());
  }

  /// Null if the server has none. Without its file nobody is let in, since any key may be revoked.
  [[nodiscard]] std::shared_ptr<const Keys> current_keys() const {
    auto keys = keys_.get();
    if (keys || options_.keys.empty()) return keys;
    throw Refusal(503, "the server's file of keys is missing or faulty; its log says why");
  }

  [[nodiscard]] std::shared_ptr<const Predictor> current_model() const {
    if (auto model = model_.get()) return model;
    throw Refusal(503, "the server's model has been removed");
  }

  void get_health(Response& response) const {
    std::ignore = current_keys();
    std::ignore = current_model();
    reply(response, {{"status", "ok"}});
  }

  void note_reload(const char* file, Reload outcome) {
    if (outcome == Reload::unchanged) return;
    check_keys();
    metrics_.reloads
        .Add({{"file", file}, {"outcome", outcome == Reload::taken ? "taken" : "refused"}})
        .Increment();
  }

  /// The document lists the routes, so none can be missing from it.
  void add_routes() {
    const std::map<std::string, std::function<void(const Request&, Response&)>> pages{
        {"health", [this](auto&, auto& response) { get_health(response); }},
        {"info", std::bind_front(&Service::get_info, this)},
        {"metrics", [this](auto&, auto& response) { get_metrics(response); }},
        {"openapi",
         [](auto&, auto& response) { response.set_content(openapi, "application/json"); }},
        {"page",
         [](auto&, auto& response) { response.set_content(page, "text/html; charset=utf-8"); }}};
    const Json document = Json::parse(openapi);
    for (const auto& [path, methods] : document.at("paths").items()) {
      methods_[path] = methods.contains("get") ? "GET" : "POST";
      if (methods.contains("get")) {
        listener_.Get(path, pages.at(methods["get"].at("operationId").get<std::string>()));
      } else {
        listener_.Post(path, [this](const Request& request, Response& response,
                                    const httplib::ContentReader& read) {
          post_predict(request, response, read);
        });
      }
    }
  }

  void add_guards() {
    listener_.set_default_headers(
        {{"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
          "connect-src 'self'; img-src data:; frame-ancestors 'none'"}});
    listener_.set_pre_routing_handler([this](const Request& request, Response& response) {
      return screen(request, response) ? Handled::Unhandled : Handled::Handled;
    });
    listener_.set_expect_100_continue_handler([this](const Request& request, Response& response) {
      return screen(request, response) ? 100 : response.status;
    });
    listener_.set_exception_handler(
        [](auto&, Response& response, const std::exception_ptr& thrown) {
          try {
            std::rethrow_exception(thrown);
          } catch (const Refusal& refusal) {
            refuse(response, refusal);
          } catch (const std::exception& error) {
            log::write(log::Level::error, error.what());
            refuse(response, {500, "the model could not answer; the server's log says why"});
          }
        });
    listener_.set_error_handler([this](const Request& /*request*/, Response& response) {
      if (!response.body.empty()) return Handled::Unhandled;
      refuse(response, response.status == 413 ? too_long()
                                              : Refusal(response.status, "{}",
                                                        httplib::status_message(response.status)));
      return Handled::Handled;
    });
    listener_.set_post_routing_handler([this](const Request& request, const Response& response) {
      metrics_.requests
          .Add({{"route", methods_.contains(request.path) ? request.path : "other"},
                {"status", std::to_string(response.status)}})
          .Increment();
    });
  }

  /// Refuses what can be before the body is read.
  bool screen(const Request& request, Response& response) const {
    try {
      const auto route = methods_.find(request.path);
      if (route == methods_.end()) throw Refusal(404, "there is no such route; see /openapi.json");
      if (route->second != (request.method == "HEAD" ? "GET" : request.method)) {
        response.set_header("Allow", route->second);
        throw Refusal(405, "{} takes {}", route->first, route->second);
      }
      if (request.method == "POST") std::ignore = access_of(request);
      if (std::cmp_greater(request.get_header_value_u64("Content-Length"), options_.max_body_bytes))
        throw too_long();
      if (request.is_multipart_form_data()) throw Refusal(400, "send JSON, and not a form");
      return true;
    } catch (const Refusal& refusal) {
      refuse(response, refusal);
      return false;
    }
  }

  [[nodiscard]] Refusal too_long() const {
    return {413, "the body is over {} bytes; send fewer or shorter texts", options_.max_body_bytes};
  }

  [[nodiscard]] Access access_of(const Request& request) const {
    const auto keys = current_keys();
    return keys ? keys->admit(request.get_header_value("Authorization")) : Access{.all = true};
  }

  [[nodiscard]] Body read_body(const Response& response, const httplib::ContentReader& read,
                               HeldBytes& held) const {
    std::string text;
    const bool whole = read([&](const char* bytes, std::size_t count) {
      held.grow_to(text.size() + count);
      text.append(bytes, count);
      return true;
    });
    if (!whole)
      throw response.status == 413 ? too_long() : Refusal(400, "the body did not arrive whole");
    return Body::parse(text, options_);
  }

  void post_predict(const Request& request, Response& response,
                    const httplib::ContentReader& read) {
    HeldBytes held(held_bytes_, std::max(options_.max_held_bytes, options_.max_body_bytes));
    Body body = read_body(response, read, held);
    const Stopwatch answering;
    listener_.answering([&] {
      const Access access = access_of(request);
      // A connection has one request in hand at a time.
      const Batcher::Client client{options_.keys.empty() ? ++requests_ : access.key,
                                   request.is_connection_closed};
      response.set_content(predict({*current_model(), access}, std::move(body), batcher_, client),
                           "application/json");
    });
    metrics_.seconds.Observe(answering.seconds());
  }

  void get_info(const Request& request, Response& response) const {
    reply(response, info({*current_model(), access_of(request)}, options_));
  }

  void get_metrics(Response& response) {
    metrics_.waiting.Set(static_cast<double>(batcher_.waiting()));
    metrics_.connections.Set(static_cast<double>(listener_.connections()));
    response.set_content(metrics_.text(), "text/plain; version=0.0.4");
  }

  ServerOptions options_;
  Metrics metrics_;
  Watched<Keys> keys_;
  Listener listener_;
  Watched<Predictor> model_;
  Batcher batcher_;
  std::atomic<std::size_t> held_bytes_ = 0;
  std::atomic<std::uint64_t> requests_ = 0;
  std::map<std::string, std::string> methods_;  ///< by path
};

}  // namespace

void serve(const Served& model, const ServerOptions& options,
           const std::function<void(const std::string&)>& ready) {
  if (options.keys.empty() && !options.no_keys && reaches_beyond_loopback(options.host)) {
    throw InputError(
        "anyone who can reach {} could use every task; give `serve.keys` a file of keys, or "
        "`serve.no_keys` if that is meant",
        quote(options.host));
  }
  Service(model, options).run(ready);
}

}  // namespace kan::server
