#include "encoder/hub.hpp"

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "base/locks.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "encoder/bert.hpp"
#include "encoder/download.hpp"
#include "encoder/options.hpp"

namespace kan {
namespace {

constexpr std::array tokenizer_files{"tokenizer.json", "vocab.txt", "sentencepiece.bpe.model"};

std::string variable(const char* name, const std::string& fallback = "") {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

Path hub_home() {
  return variable("HF_HOME",
                  variable("XDG_CACHE_HOME", variable("HOME", ".") + "/.cache") + "/huggingface");
}

bool is_offline() {
  constexpr std::array yes{"1", "on", "yes", "true"};
  return std::ranges::count(yes, ascii_lower(variable("HF_HUB_OFFLINE"))) > 0;
}

std::string access_token() {
  const Path file = variable("HF_TOKEN_PATH", hub_home() / "token");
  std::error_code unreadable;
  return variable("HF_TOKEN",
                  is_regular_file(file, unreadable) ? std::string(trim(read_file(file))) : "");
}

/// What the server says goes into paths, so it must be no more than this.
bool is_hash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_complete(const Path& snapshot) {
  return exists(snapshot / "config.json") && exists(snapshot / "model.safetensors") &&
         std::ranges::any_of(tokenizer_files, [&](auto name) { return exists(snapshot / name); });
}

/// The cache names each blob by its hash, and a snapshot's files link to the blobs.
bool is_damaged(const Path& file) {
  if (!is_symlink(file) || !exists(file)) return false;
  const std::string hash = read_symlink(file).filename();
  return is_hash(hash) && !has_hash(file, hash);
}

/// Of those that an encoder is made from.
std::vector<Path> damaged_files(const Path& snapshot) {
  std::vector<Path> files;
  for (const char* name : {"config.json", "model.safetensors", "tokenizer_config.json",
                           tokenizer_files[0], tokenizer_files[1], tokenizer_files[2]}) {
    if (is_damaged(snapshot / name)) files.push_back(snapshot / name);
  }
  return files;
}

/// A model's folder in the cache: blobs by hash, snapshots that link to them, and refs.
class Repository {
 public:
  Repository(std::string name, std::string revision)
      : name_(std::move(name)),
        revision_(std::move(revision)),
        folder_(Path(variable("HF_HUB_CACHE", hub_home() / "hub")) /
                ("models--" + std::regex_replace(name_, std::regex("/"), "--"))) {}

  [[nodiscard]] std::optional<Path> cached() const {
    const Path reference = folder_ / "refs" / revision_;
    const std::string commit =
        exists(reference) ? std::string(trim(read_file(reference))) : revision_;
    if (!is_hash(commit) || !is_complete(snapshot(commit))) return std::nullopt;
    return snapshot(commit);
  }

  [[nodiscard]] Path fetch(const std::vector<Path>& damaged) const {
    if (is_offline() && !damaged.empty()) {
      throw InputError("{} is damaged, and HF_HUB_OFFLINE is set; unset it to fetch the file again",
                       show(damaged[0]));
    }
    for (const Path& file : damaged) log::warn("{} is damaged; fetching it again", show(file));
    if (is_offline()) {
      throw InputError(
          "{} is not in {}, and HF_HUB_OFFLINE is set; unset it, or give `data.encoder` a folder",
          revision_ == "main" ? name_ : name_ + "@" + revision_, show(folder_.parent_path()));
    }
    const auto config = look_up(url("config.json", revision_), token_);
    if (!config) {
      throw InputError(
          "there is no encoder {}, as a folder or at {}; check the name, or set HF_TOKEN for a "
          "private model",
          quote(name_ + (revision_ == "main" ? "" : "@" + revision_)), endpoint_);
    }
    const std::string commit = config->commit;
    if (!is_hash(commit))
      throw InputError("{} does not answer as a hub does; check HF_ENDPOINT", endpoint_);
    // The other ranks of a job wait here for the one that downloads.
    make_folder(folder_ / "blobs");
    const FileLock lock(folder_ / "blobs" / ".kan_dist.lock");
    if (lock.acquire(24 * 3600) == FileLock::Outcome::busy)
      throw InputError("another job is fetching {}; wait for it to end", name_);

    for (const Path& file : damaged_files(snapshot(commit))) remove(canonical(file));
    require("config.json", commit);
    BertConfig::read(snapshot(commit) / "config.json");
    if (!fetch_file("tokenizer.json", commit)) {
      fetch_file("tokenizer_config.json", commit);
      if (!fetch_file("vocab.txt", commit)) require("sentencepiece.bpe.model", commit);
    }
    require("model.safetensors", commit);
    if (revision_ != commit) {
      make_folder(folder_ / "refs");
      write_file(folder_ / "refs" / revision_, commit);
    }
    return snapshot(commit);
  }

 private:
  [[nodiscard]] Path snapshot(const std::string& commit) const {
    return folder_ / "snapshots" / commit;
  }

  [[nodiscard]] std::string url(const std::string& file, const std::string& revision) const {
    return fmt::format("{}/{}/resolve/{}/{}", endpoint_, name_, revision, file);
  }

  void require(const std::string& file, const std::string& commit) const {
    if (fetch_file(file, commit)) return;
    throw InputError(
        "{} has no {}; give `data.encoder` a model with a tokeniser and one model.safetensors, "
        "since pickles are never loaded",
        name_, file);
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): some files are optional
  bool fetch_file(const std::string& file, const std::string& commit) const {
    const Path link = snapshot(commit) / file;
    if (exists(link)) return true;
    const std::string address = url(file, revision_);
    const auto remote = look_up(address, token_);
    if (!remote) return false;
    if (remote->commit != commit || !is_hash(remote->hash)) {
      throw InputError("{} has just changed, or comes with no checksum; run the same command again",
                       address);
    }
    const Path blob = folder_ / "blobs" / remote->hash;
    if (!exists(blob) || !has_hash(blob, remote->hash)) download(address, token_, *remote, blob);
    make_folder(link.parent_path());
    remove(link);
    create_symlink(Path("../../blobs") / remote->hash, link);
    return true;
  }

  static std::string hub_endpoint() {
    std::string address = variable("HF_ENDPOINT", "https://huggingface.co");
    while (address.ends_with('/')) address.pop_back();
    return address;
  }

  std::string name_, revision_;
  Path folder_;
  std::string endpoint_ = hub_endpoint();
  std::string token_ = access_token();
};

}  // namespace

EncoderFolder find_encoder(const WantedEncoder& wanted) {
  const std::string name = wanted.name.empty() ? default_encoder : wanted.name;
  if (std::error_code unreadable; is_directory(Path(name), unreadable)) {
    if (!exists(Path(name) / "model.safetensors")) {
      throw InputError(
          "{} has no model.safetensors; save the model there as one such file, since pickles are "
          "never loaded",
          show(name));
    }
    return {name, canonical(Path(name)).string(), ""};
  }
  constexpr std::size_t longest_name = 256;
  const std::regex hub_name(R"(((?:\w[\w.-]*/)?\w[\w.-]*)(?:@(\w[\w.-]*))?)");
  std::smatch parts;
  if (name.size() > longest_name || !std::regex_match(name, parts, hub_name) ||
      exists(Path(name))) {
    throw InputError(
        "the encoder {} is neither a folder nor a name on the Hugging Face hub, such as "
        "intfloat/e5-base-v2; give `data.encoder` one of those",
        printable(name));
  }
  std::string revision = is_hash(wanted.commit) ? wanted.commit : parts[2].str();
  if (revision.empty()) revision = name == default_encoder ? default_encoder_commit : "main";
  const Repository repository(parts[1], revision);
  const std::optional<Path> cached = repository.cached();
  const std::vector<Path> damaged =
      cached && wanted.verify ? damaged_files(*cached) : std::vector<Path>();
  const Path snapshot = cached && damaged.empty() ? *cached : repository.fetch(damaged);
  return {snapshot, name, snapshot.filename()};
}

}  // namespace kan
