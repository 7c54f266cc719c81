#include "encoder/download.hpp"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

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
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "kan_dist");
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    // The hub's own client reads these three.
    const char* const patience = std::getenv("HF_HUB_DOWNLOAD_TIMEOUT");
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME,
        parse_number<long>(patience == nullptr ? "" : patience).value_or(30));
    // A package's libcurl names the certificates of the place where it was built.
    for (const char* file :
         {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/certs/ca-certificates.crt"}) {
      if (access(file, R_OK) == 0) set(CURLOPT_CAINFO, file);
    }
    for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
      if (const char* file = std::getenv(name); file != nullptr && *file != '\0')
        set(CURLOPT_CAINFO, file);
    }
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

  /// The first of that name along the redirects, or with `last` the final answer's.
  [[nodiscard]] std::string header(const char* name, bool last = false) const {
    const auto requests = static_cast<int>(get<long>(CURLINFO_REDIRECT_COUNT)) + 1;
    for (int request = last ? requests - 1 : 0; request < requests; ++request) {
      curl_header* found = nullptr;
      if (curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, request, &found) == CURLHE_OK)
        return found->value;
    }
    return "";
  }

  [[nodiscard]] std::string cause() const {
    return printable(cause_[0] == '\0' ? curl_easy_strerror(outcome_) : cause_.data());
  }

 private:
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

/// Appends what `partial` lacks. Returns why it could not, or nothing.
std::string fetch_rest(const std::string& url, const std::string& token, const RemoteFile& remote,
                       const Path& partial) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(partial.c_str(), "abe"),
                                                             std::fclose);
  const auto unwritable = [&] {
    return InputError("cannot write {}: {}; make room there, or set HF_HOME to another folder",
                      show(partial), std::generic_category().message(errno));
  };
  if (!file) throw unwritable();
  const auto have = static_cast<curl_off_t>(file_size(partial));
  if (remote.size >= 0 && have >= remote.size) return "";
  Progress progress{Path(url).filename(), static_cast<double>(have),
                    static_cast<double>(remote.size)};
  Request request(url, token);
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
  return std::cmp_less(file_size(partial), remote.size) ? "it ended early" : "";
}

}  // namespace

std::optional<RemoteFile> look_up(const std::string& url, const std::string& token) {
  Request request(url, token);
  request.set(CURLOPT_NOBODY, 1L);
  if (request.perform() != CURLE_OK) {
    const long status = request.get<long>(CURLINFO_RESPONSE_CODE);
    if (status == 401 || status == 403 || status == 404) return std::nullopt;
    throw InputError(
        "cannot reach {}: {}. Check the network, HF_ENDPOINT and the proxy, or give `data.encoder` "
        "a folder that holds the model",
        url, request.cause());
  }
  std::string hash = request.header("x-linked-etag");
  if (hash.empty()) hash = request.header("etag", /*last=*/true);
  if (hash.starts_with("W/")) hash.erase(0, 2);
  std::erase(hash, '"');
  return RemoteFile{request.header("x-repo-commit"), hash,
                    parse_number<std::int64_t>(request.header("x-linked-size"))
                        .value_or(request.get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T))};
}

bool has_hash(const Path& path, const std::string& hash) {
  const bool git = hash.size() == 40;
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), git ? EVP_sha1() : EVP_sha256());
  const std::string header = fmt::format("blob {}", file_size(path));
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
  constexpr int tries = 4;
  const Path partial = Path(target).concat(".incomplete");
  log::info("{} {} ({:.1f} MB)", exists(partial) ? "resuming" : "fetching", url,
            static_cast<double>(file.size) / 1e6);
  for (int attempt = 1;; ++attempt) {
    const std::string failure = fetch_rest(url, token, file, partial);
    if (failure.empty()) break;
    if (attempt == tries || interrupted()) {
      throw InputError("the download of {} was cut: {}. Run the same command to resume it", url,
                       failure);
    }
    log::warn("the download was cut ({}); trying again", failure);
    std::this_thread::sleep_for(attempt * std::chrono::milliseconds(300));
  }
  if (!has_hash(partial, file.hash)) {
    remove(partial);
    throw InputError("{} does not match its checksum; run the same command to fetch it afresh",
                     url);
  }
  rename(partial, target);
}

}  // namespace kan
