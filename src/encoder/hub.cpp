#include "encoder/hub.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "base/locks.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "encoder/bert.hpp"
#include "encoder/download.hpp"
#include "encoder/encoder_name.hpp"
#include "encoder/hub_settings.hpp"
#include "encoder/known_encoders.hpp"

namespace kan {
namespace {

constexpr std::array tokenizer_files{"tokenizer.json", "vocab.txt", "sentencepiece.bpe.model"};

/// Each of these changes what the encoder reads, and a model may lack any.
constexpr std::array optional_files{"tokenizer_config.json", "added_tokens.json",
                                    "sentence_bert_config.json",
                                    "config_sentence_transformers.json"};

/// What the server says goes into paths, so it must be no more than this.
bool is_hash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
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
  const auto check = [&](const char* name) {
    if (is_damaged(snapshot / name)) files.push_back(snapshot / name);
  };
  std::ranges::for_each(std::array{"config.json", "model.safetensors"}, check);
  std::ranges::for_each(tokenizer_files, check);
  std::ranges::for_each(optional_files, check);
  return files;
}

/// A model's folder in the cache: blobs by hash, snapshots that link to them, and refs.
class Repository {
 public:
  Repository(std::string name, std::string revision)
      : name_(std::move(name)),
        revision_(std::move(revision)),
        folder_(hub_.cache / ("models--" + std::regex_replace(name_, std::regex("/"), "--"))) {}

  [[nodiscard]] std::optional<Path> cached() const {
    const Path reference = folder_ / "refs" / revision_;
    const std::string commit =
        exists(reference) ? std::string(trim(read_file(reference))) : revision_;
    const auto has = [&](const char* file) { return exists(snapshot(commit) / file); };
    if (!is_hash(commit) || !has("config.json") || !has("model.safetensors") ||
        std::ranges::none_of(tokenizer_files, has))
      return std::nullopt;
    return snapshot(commit);
  }

  /// Fetches the optional files that a cached snapshot neither has nor marks as absent. Without a
  /// network it does with the first of them, since transformers leaves the others out.
  void complete(const std::string& commit) const {
    const auto is_settled = [&](const char* file) {
      return exists(snapshot(commit) / file) || exists(absence_mark(file, commit));
    };
    // Those of the known encoders change nothing.
    if (std::ranges::all_of(optional_files, is_settled) ||
        std::ranges::count(known_encoders, commit, &KnownEncoder::commit) > 0)
      return;
    if (hub_.is_offline && !is_settled(optional_files[0]))
      throw InputError("{} lacks {}, and HF_HUB_OFFLINE is set; unset it to fetch the file",
                       show(snapshot(commit)), optional_files[0]);
    try {
      if (!hub_.is_offline) Repository(name_, commit).fetch({});
    } catch (const InputError& error) {
      if (!is_settled(optional_files[0])) throw;
      log::warn("going on with the cached files: {}", error.what());
    }
  }

  Path fetch(const std::vector<Path>& damaged) {
    if (hub_.is_offline && !damaged.empty()) {
      throw InputError("{} is damaged, and HF_HUB_OFFLINE is set; unset it to fetch the file again",
                       show(damaged[0]));
    }
    for (const Path& file : damaged) log::warn("{} is damaged; fetching it again", show(file));
    if (hub_.is_offline) {
      throw InputError(
          "{} is not in {}, and HF_HUB_OFFLINE is set; unset it, or give `data.encoder` a folder",

          revision_ == "main" ? name_ : name_ + "@" + revision_, show(folder_.parent_path()));
    }
    const auto config = look_up(url("config.json", revision_), hub_.token);
    if (!config) {
      throw InputError(
          "there is no encoder {}, as a folder or at {}; check the name, or set HF_TOKEN for a "
          "private model",
          quote(name_ + (revision_ == "main" ? "" : "@" + revision_)), hub_.endpoint);
    }
    const std::string commit = config->commit;
    if (!is_hash(commit))
      throw InputError("{} does not answer as a hub does; check HF_ENDPOINT", hub_.endpoint);
    // The other ranks of a job wait here for the one that downloads.
    make_folder(folder_ / "blobs");
    const FileLock lock(folder_ / "blobs" / ".kan_dist.lock");
    if (lock.acquire(24 * 3600) == FileLock::Outcome::busy)
      throw InputError("another job is fetching {}; wait for it to end", name_);

    for (const Path& file : damaged_files(snapshot(commit))) remove(canonical(file));
    require("config.json", commit);
    BertConfig::read(snapshot(commit) / "config.json");
    for (const char* file : optional_files) fetch_file(file, commit);
    if (!fetch_file("tokenizer.json", commit) && !fetch_file("vocab.txt", commit))
      require("sentencepiece.bpe.model", commit);
    require("model.safetensors", commit);
    if (revision_ != commit) {
      make_folder((folder_ / "refs" / revision_).parent_path());
      write_file(folder_ / "refs" / revision_, commit);
    }
    return snapshot(commit);
  }

 private:
  [[nodiscard]] Path snapshot(const std::string& commit) const {
    return folder_ / "snapshots" / commit;
  }

  [[nodiscard]] std::string url(const std::string& file, const std::string& revision) const {
    return fmt::format("{}/{}/resolve/{}/{}", hub_.endpoint, name_,
                       std::regex_replace(revision, std::regex("/"), "%2F"), file);
  }

  [[nodiscard]] Path absence_mark(const std::string& file, const std::string& commit) const {
    return folder_ / ".no_exist" / commit / file;
  }

  void require(const std::string& file, const std::string& commit) {
    if (fetch_file(file, commit)) return;
    throw InputError(
        "{} has no {}; give `data.encoder` a model with a tokeniser and one model.safetensors, "
        "since pickles are never loaded",
        name_, file);
  }

  bool fetch_file(const std::string& file, const std::string& commit) {
    const Path link = snapshot(commit) / file;
    if (exists(link)) return true;
    const std::string address = url(file, revision_);
    const auto remote = look_up(address, hub_.token);
    if (!remote) {
      make_folder(absence_mark(file, commit).parent_path());
      create_exclusively(absence_mark(file, commit));
      return false;
    }
    if (remote->commit != commit || !is_hash(remote->hash)) {
      throw InputError("{} has just changed, or comes with no checksum; run the same command again",
                       address);
    }
    const Path blob = folder_ / "blobs" / remote->hash;
    if (exists(blob) && !has_hash(blob, remote->hash)) remove(blob);
    if (!exists(blob)) download(address, hub_.token, *remote, blob);
    make_folder(link.parent_path());
    // Another host may make the same link at the same time.
    std::error_code failure;
    if (is_symlink(link) && !exists(link)) remove(link);
    create_symlink(Path("../../blobs") / remote->hash, link, failure);
    if (!exists(link))
      throw InputError("cannot link {}: {}; set HF_HOME to another folder", show(link),
                       failure.message());
    return true;
  }

  HubSettings hub_;
  std::string name_, revision_;
  Path folder_;
};

EncoderFolder find_folder(std::string name, const WantedEncoder& wanted) {
  if (name.empty()) name = default_encoder.name;
  if (std::error_code unreadable; is_directory(Path(name), unreadable)) {
    if (!exists(Path(name) / "model.safetensors")) {
      throw InputError(
          "{} has no model.safetensors; save the model there as one such file, since pickles are "
          "never loaded",
          show(name));
    }
    return {name, canonical(Path(name)).string(), ""};
  }
  const auto* const known =
      std::ranges::find(known_encoders, name == default_encoder.name ? default_encoder.word : name,
                        &KnownEncoder::word);
  if (known != known_encoders.end()) name = known->name;
  constexpr std::size_t longest_name = 256;
  const std::regex hub_name(R"(((?:\w[\w.-]*/)?\w[\w.-]*)(?:@(\w[\w.-]*(?:/\w[\w.-]*)*))?)");
  std::smatch parts;
  if (name.size() > longest_name || !std::regex_match(name, parts, hub_name) ||
      exists(Path(name))) {
    throw InputError(
        "the encoder {} is neither a folder nor a name on the Hugging Face hub, such as "
        "intfloat/e5-base-v2; give `data.encoder` one of those, or small, base, base+reviews, "
        "large or multilingual",
        printable(name));
  }
  std::string revision = is_hash(wanted.commit) ? wanted.commit : parts[2].str();
  if (revision.empty()) revision = known == known_encoders.end() ? "main" : known->commit;
  Repository repository(parts[1], revision);
  const std::optional<Path> cached = repository.cached();
  const std::vector<Path> damaged =
      cached && wanted.verify ? damaged_files(*cached) : std::vector<Path>();
  const Path snapshot = cached && damaged.empty() ? *cached : repository.fetch(damaged);
  if (wanted.verify) repository.complete(snapshot.filename());
  return {snapshot, name, snapshot.filename(), known == known_encoders.end() ? 0 : known->layer};
}

}  // namespace

EncoderFolder find_encoder(const WantedEncoder& wanted) {
  EncoderName name = EncoderName::parse(wanted.name);
  const bool means_update =
      name.base.ends_with(".safetensors") || name.base.find('+') != std::string::npos;
  if (std::error_code unreadable; means_update && !is_directory(Path(name.base), unreadable)) {
    throw InputError(
        "the encoder {} is neither a folder nor an encoder with one update; give `data.encoder` a "
        "folder, base+reviews, or ENCODER+FILE.safetensors with a file that exists",
        printable(wanted.name));
  }
  EncoderFolder folder = find_folder(name.base, wanted);
  folder.update = name.update_file();
  name.base = folder.place;
  if (name.names_file()) name.update = absolute(folder.update).lexically_normal();
  folder.place = name.spelled();
  return folder;
}

}  // namespace kan
