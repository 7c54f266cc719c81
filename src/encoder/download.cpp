#include "encoder/download.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <thread>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace kan {
namespace {

class Request {
 public:
  Request(const std::string& url, const std::string& token) {
    if (!curl_) throw Error("libcurl cannot start");
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "kan_dist");
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    const char* const patience = std::getenv("HF_HUB_DOWNLOAD_TIMEOUT");
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME,
        parse_number<long>(patience == nullptr ? "" : patience).value_or(30));
    trust_certificates();
    if (token.empty()) return;
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  CURLcode perform() { return outcome_ = curl_easy_perform(curl_.get()); }

  template <typename Value>
  [[nodiscard]] Value get(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(curl_.get(), what, &value);
    return value;
  }

  [[nodiscard]] long status() const { return get<long>(CURLINFO_RESPONSE_CODE); }

  [[nodiscard]] std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK
               ? found->value
               : "";
  }

  [[nodiscard]] bool found_it_busy() const {
    return status() == 408 || status() == 429 || (status() >= 500 && status() != 501);
  }

  /// Before the next try at a busy server: for as long as it asked, or else ever longer.
  void wait(const std::string& url, int attempt) const {
    constexpr int most_tries = 6;
    constexpr curl_off_t longest_wait = 600;
    const auto asked = get<curl_off_t>(CURLINFO_RETRY_AFTER);
    const curl_off_t seconds = asked > 0 ? asked : 1 << std::min(attempt - 1, 3);
    if (attempt >= most_tries || seconds > longest_wait) {
      throw InputError("{} is busy or down (HTTP {}); run the same command in {}{}", url, status(),
                       duration(static_cast<double>(std::max<curl_off_t>(seconds, 60))),
                       status() == 429 ? ", or set HF_TOKEN for a higher limit" : "");
    }
    log::warn("the hub is busy (HTTP {}); trying again in {} s", status(), seconds);
    for (const Stopwatch waited; waited.seconds() < static_cast<double>(seconds);) {
      if (interrupted()) throw Stopped();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

  [[nodiscard]] std::string cause() const {
    return printable(cause_[0] == '\0' ? curl_easy_strerror(outcome_) : cause_.data());
  }

 private:
  /// A package's libcurl knows only the certificates of the place where it was built.
  void trust_certificates() {
    for (const char* file :
         {"/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem",
          "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/certs/ca-certificates.crt"}) {
      if (access(file, R_OK) == 0) set(CURLOPT_CAINFO, file);
    }
    if (access("/etc/ssl/certs", R_OK) == 0) set(CURLOPT_CAPATH, "/etc/ssl/certs");
    for (const auto& [name, option] : {std::pair{"CURL_CA_BUNDLE", CURLOPT_CAINFO},
                                       {"REQUESTS_CA_BUNDLE", CURLOPT_CAINFO},
                                       {"SSL_CERT_FILE", CURLOPT_CAINFO},
                                       {"SSL_CERT_DIR", CURLOPT_CAPATH}}) {
      if (const char* place = std::getenv(name); place != nullptr && *place != '\0')
        set(option, place);
    }
  }

  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  CURLcode outcome_ = CURLE_OK;
};

struct Progress {
  std::string name;
  double before = 0;
  double total = 0;
  Stopwatch since_report;

  static int report(void* self, curl_off_t /*expected*/, curl_off_t received,
                    curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    auto& progress = *static_cast<Progress*>(self);
    if (interrupted()) return 1;
    if (progress.since_report.seconds() < 2) return 0;
    progress.since_report.lap();
    log::info("{}: {:.0f} of {:.0f} MB", progress.name,
              (progress.before + static_cast<double>(received)) / 1e6, progress.total / 1e6);
    return 0;
  }
};

std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

/// The hub's answer about a file. Where that sends us to a store of large files, it says all that
/// we need, and the store's address may be signed for GET alone.
std::unique_ptr<Request> ask_about(const std::string& first_url, const std::string& token) {
  constexpr int most_redirects = 10;
  std::string url = first_url;
  for (int attempt = 1, redirects = 0;;) {
    auto request =
        std::make_unique<Request>(url, origin_of(url) == origin_of(first_url) ? token : "");
    request->set(CURLOPT_NOBODY, 1L);
    if (request->perform() != CURLE_OK) {
      throw InputError(
          "cannot reach {}: {}. Check the network, HF_ENDPOINT and the proxy, or give "
          "`data.encoder` "
          "a folder that holds the model",
          first_url, request->cause());
    }
    if (request->found_it_busy()) {
      request->wait(first_url, attempt++);
      continue;
    }
    const char* const next = request->get<const char*>(CURLINFO_REDIRECT_URL);
    const bool says_all = !request->header("x-repo-commit").empty() &&
                          (!request->header("x-linked-etag").empty() ||
                           (next != nullptr && origin_of(next) != origin_of(url)));
    if (next == nullptr || says_all || ++redirects > most_redirects) return request;
    url = next;
  }
}

[[noreturn]] void refuse_access(const std::string& url, const Request& answer, bool had_token) {
  const std::string code = answer.header("x-error-code");
  if (code == "GatedRepo")
    throw InputError(
        "{} is gated; accept the model's terms on its page, and set HF_TOKEN to that account's "
        "token",
        url);
  if (code == "RepoNotFound" || (answer.status() == 401 && !had_token))
    throw InputError(
        "there is no encoder at {}, or it is private; check the name, or set HF_TOKEN to a token "
        "that may read it",
        url);
  if (answer.status() == 401)
    throw InputError(
        "the hub refused your token for {}; set HF_TOKEN to a new one, or log in again", url);
  throw InputError(
      "{} was refused (HTTP {} {}); check HF_ENDPOINT, the proxy, and what HF_TOKEN may read", url,
      answer.status(), printable(answer.header("x-error-message").substr(0, 200)));
}

/// Writes what `partial` lacks. Each byte goes to its own place, and is not appended, so two hosts
/// whose locks do not reach each other write the same file. Returns why it could not, or nothing.
std::string fetch_rest(Request& request, const std::string& url, const RemoteFile& remote,
                       const Path& partial) {
  constexpr mode_t for_all = 0666;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      fdopen(open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, for_all), "wb"), std::fclose);
  const auto unwritable = [&] {
    return InputError("cannot write {}: {}; make room there, or set HF_HOME to another folder",
                      show(partial), std::generic_category().message(errno));
  };
  if (!file || fseeko(file.get(), 0, SEEK_END) != 0) throw unwritable();
  const curl_off_t have = ftello(file.get());
  if (remote.size >= 0 && have >= remote.size) return "";
  Progress progress{Path(url).filename(), static_cast<double>(have),
                    static_cast<double>(remote.size)};
  request.set(CURLOPT_FOLLOWLOCATION, 1L);
  request.set(CURLOPT_MAXREDIRS, 10L);
  request.set(CURLOPT_FAILONERROR, 1L);
  request.set(CURLOPT_WRITEDATA, file.get());
  request.set(CURLOPT_RESUME_FROM_LARGE, have);
  request.set(CURLOPT_NOPROGRESS, 0L);
  request.set(CURLOPT_XFERINFODATA, &progress);
  request.set(CURLOPT_XFERINFOFUNCTION, Progress::report);
  const CURLcode outcome = request.perform();
  if (std::ferror(file.get()) != 0 || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0)
    throw unwritable();
  if (outcome == CURLE_RANGE_ERROR) remove(partial);
  if (outcome != CURLE_OK) return request.cause();
  return ftello(file.get()) < remote.size ? "it ended early" : "";
}

}  // namespace

std::optional<RemoteFile> look_up(const std::string& url, std::string& token) {
  const auto is_refusal = [](const Request& one) {
    return one.status() >= 400 && one.status() != 404;
  };
  std::unique_ptr<Request> answer = ask_about(url, token);
  if (is_refusal(*answer)) {
    // The hub refuses a stale token even for a public model.
    std::unique_ptr<Request> open_answer = token.empty() ? nullptr : ask_about(url, "");
    if (!open_answer || open_answer->status() >= 400) refuse_access(url, *answer, !token.empty());
    log::warn("the hub refused your token, which this model does not need; renew it, or log out");
    token.clear();
    answer = std::move(open_answer);
  }
  if (answer->status() == 404) return std::nullopt;
  std::string hash = answer->header("x-linked-etag");
  if (hash.empty()) hash = answer->header("etag");
  if (hash.starts_with("W/")) hash.erase(0, 2);
  std::erase(hash, '"');
  const curl_off_t length =
      answer->status() < 300 ? answer->get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) : -1;
  return RemoteFile{answer->header("x-repo-commit"), hash,
                    parse_number<std::int64_t>(answer->header("x-linked-size")).value_or(length)};
}

bool has_hash(const Path& path, const std::string& hash) {
  const bool git = hash.size() == 40;
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), git ? EVP_sha1() : EVP_sha256());
  std::error_code missing;
  const std::string header = fmt::format("blob {}", file_size(path, missing));
  if (git) EVP_DigestUpdate(context.get(), header.c_str(), header.size() + 1);
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(std::size_t{1} << 20);
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    EVP_DigestUpdate(context.get(), piece.data(), file.gcount());
  std::vector<unsigned char> digest(hash.size() / 2);
  EVP_DigestFinal(context.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, "")) == hash;
}

void download(const std::string& url, const std::string& token, const RemoteFile& file,
              const Path& target) {
  constexpr int most_cuts = 4;
  // The hub's own client appends to a name of its own.
  const Path partial = Path(target).concat(".kan_dist.incomplete");
  log::info("{} {}{}", exists(partial) ? "resuming" : "fetching", url,
            file.size < 0 ? "" : fmt::format(" ({:.1f} MB)", static_cast<double>(file.size) / 1e6));
  for (int attempt = 1, cuts = 0;;) {
    Request request(url, token);
    const std::string failure = fetch_rest(request, url, file, partial);
    if (failure.empty()) break;
    if (request.found_it_busy()) {
      request.wait(url, attempt++);
      continue;
    }
    if (++cuts == most_cuts || interrupted()) {
      throw InputError("the download of {} was cut: {}. Run the same command to resume it", url,
                       failure);
    }
    log::warn("the download was cut ({}); trying again", failure);
    std::this_thread::sleep_for(cuts * std::chrono::milliseconds(300));
  }
  // Another host may have finished it meanwhile.
  std::error_code taken;
  if (has_hash(partial, file.hash))
    rename(partial, target, taken);
  else if (exists(partial, taken))
    remove(partial, taken);
  if (exists(target)) return;
  throw InputError("{} does not match its checksum; run the same command to fetch it afresh", url);
}

}  // namespace kan
