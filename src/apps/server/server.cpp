#include "apps/server/server.hpp"

#include <csignal>
#include <future>

#include "apps/server/api.hpp"
#include "apps/server/assets.hpp"
#include "apps/server/listener.hpp"
#include "apps/server/metrics.hpp"
#include "apps/server/refusal.hpp"
#include "apps/server/watched.hpp"
#include "core/stopwatch.hpp"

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
  if (refusal.status == 429) response.set_header("Retry-After", "1");
  reply(response, {{"error", refusal.what()}});
}

class Service {
 public:
  Service(const Served& model, const ServerOptions& options)
      : options_(options),
        keys_(options.keys,
              [this] {
                return options_.keys.empty() ? nullptr : std::make_shared<Keys>(options_.keys);
              }),
        listener_(options),
        model_(model.file, model.open),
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
    // Opening a model takes a while, and deadlines must be kept meanwhile.
    const std::jthread watcher([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(tick)) {
        note_reload("model", model_.update());
        note_reload("keys", keys_.update());
      }
    });
    auto accepting =
        std::async(std::launch::async, [this] { return listener_.listen_after_bind(); });
    while (accepting.wait_for(tick) == std::future_status::timeout &&
           !(told_to_end && listener_.is_running()))
      listener_.close_overdue();
    log::info("ending, once the requests in hand are answered");
    listener_.drain();
    if (!accepting.get()) throw Error("{} accepts no more connections", listener_.url());
  }

 private:
  static constexpr std::chrono::milliseconds tick{50};

  void check_keys() const {
    if (const auto keys = keys_.get())
      keys->warn_of_others_than(model_.get()->model().task_names());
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
        {"health", [](auto&, auto& response) { reply(response, {{"status", "ok"}}); }},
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
    const auto keys = keys_.get();
    return keys ? keys->admit(request.get_header_value("Authorization")) : Access{.all = true};
  }

  void post_predict(const Request& request, Response& response,
                    const httplib::ContentReader& read) {
    std::string body;
    const bool whole = read([&](const char* bytes, std::size_t count) {
      body.append(bytes, count);
      return true;
    });
    if (!whole)
      throw response.status == 413 ? too_long() : Refusal(400, "the body did not arrive whole");
    const Stopwatch answering;
    listener_.answering([&] {
      reply(response, predict({*model_.get(), access_of(request)}, body, options_, batcher_));
    });
    metrics_.seconds.Observe(answering.seconds());
  }

  void get_info(const Request& request, Response& response) const {
    reply(response, info({*model_.get(), access_of(request)}, options_));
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
  std::map<std::string, std::string> methods_;  ///< by path
};

}  // namespace

void serve(const Served& model, const ServerOptions& options,
           const std::function<void(const std::string&)>& ready) {
  const bool is_loopback =
      options.host.starts_with("127.") || options.host == "::1" || options.host == "localhost";
  if (!is_loopback && options.keys.empty())
    log::warn("anyone who can reach this port may use every task; give `serve.keys`");
  Service(model, options).run(ready);
}

}  // namespace kan::server
