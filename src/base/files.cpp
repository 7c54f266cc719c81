#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <system_error>

#include <cstdio>
#include "base/error.hpp"
#include "base/text.hpp"

namespace kan {
namespace {

constexpr std::string_view temporary_extension = ".kan-tmp";
constexpr mode_t anyone_within_umask = 0666;
constexpr mode_t owner_alone = 0600;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void fail_to_write(const Path& path) {
  const std::string reason = last_error();
  throw Error(
      "cannot write {}: {}. Earlier files are intact; check the disk's space and limits, then run "
      "the same command again",
      show(path), reason);
}

int open_to_write(const Path& path, int flags, mode_t mode = anyone_within_umask) {
  return open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | flags, mode);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

void sync_folder_of(const Path& file) {
  const Path folder = file.has_parent_path() ? file.parent_path() : Path(".");
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail_to_write(folder);
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL;
  close(descriptor);
  if (!synced) fail_to_write(folder);
}

}  // namespace

std::string show(const Path& path) { return printable(path.string()); }

void require_readable(const Path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    const std::string reason = last_error();
    throw InputError("cannot read {}: {}; check the path and its permissions", show(path), reason);
  }
  if (is_directory(path)) throw InputError("{} is a folder; name a file", show(path));
}

std::string read_file(const Path& path) {
  constexpr std::size_t limit = std::size_t{256} << 20;
  require_readable(path);
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  std::string piece(1 << 16, '\0');
  while (stream.read(piece.data(), std::ssize(piece)) || stream.gcount() > 0) {
    bytes.append(piece, 0, stream.gcount());
    if (bytes.size() > limit) throw InputError("{} is over 256 MiB; check the path", show(path));
  }
  if (!stream.eof()) throw InputError("cannot read {}; check the disk", show(path));
  return bytes;
}

void make_folder(const Path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error) {
    throw InputError("cannot create the folder {}: {}; choose a place where you may write",
                     show(path), error.message());
  }
}

Path cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return Path(value == nullptr ? "" : value);
  };
  if (Path own = variable("KAN_CACHE"); !own.empty()) return own;
  if (const Path shared = variable("XDG_CACHE_HOME"); !shared.empty()) return shared / "kan_dist";
  if (const Path home = variable("HOME"); !home.empty()) return home / ".cache" / "kan_dist";
  throw InputError("there is no cache folder; set KAN_CACHE or HOME");
}

PendingFile::PendingFile(Path target, Readers readers, Naming naming)
    : target_(std::move(target)),
      temporary_(fmt::format("{}.{:08x}{}", target_.string(), std::random_device()(),
                             temporary_extension)),
      readers_(readers) {
  // The file that it replaces may be private, so it opens up only once it is whole.
  const mode_t mode =
      readers == Readers::owner || exists(target_) ? owner_alone : anyone_within_umask;
  if (naming == Naming::on_commit) {
    descriptor_ =
        open(absolute(target_).parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  }
  has_name_ = descriptor_ < 0;
  if (has_name_) descriptor_ = open_to_write(temporary_, O_EXCL, mode);
  if (descriptor_ < 0) fail_to_write(target_);
}

void PendingFile::keep_readers_of_target() const {
  struct stat old{};
  if (stat(target_.c_str(), &old) != 0) return;
  if (readers_ == Readers::owner && (old.st_mode & S_IRWXO) != 0) return;
  // Rights that were given to one group must not pass to another.
  const bool same_group = fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(descriptor_, (old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO)) | owner_alone);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  unlink(temporary_.c_str());
}

void PendingFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail_to_write(target_);
}

void PendingFile::commit(const std::optional<Path>& backup) {
  if (fsync(descriptor_) != 0) fail_to_write(target_);
  if (backup && rename(target_.c_str(), backup->c_str()) != 0 && errno != ENOENT) {
    fail_to_write(*backup);
  }
  publish();
  if (backup && readers_ == Readers::owner) make_private(*backup);
  sync_folder_of(target_);
}

void PendingFile::publish() {
  keep_readers_of_target();
  if (!has_name_ && linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor_).c_str(), AT_FDCWD,
                           temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail_to_write(target_);
  }
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_to_write(target_);
  }
}

void make_private(const Path& file) {
  if (struct stat own{}; stat(file.c_str(), &own) == 0 && (own.st_mode & S_IRWXO) != 0)
    chmod(file.c_str(), own.st_mode & S_IRWXU);
}

void make_private_folder(const Path& path) {
  if (path.has_parent_path()) make_folder(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) != 0) make_folder(path);
}

void require_hdf5_name(const Path& path) {
  constexpr std::array others{".csv",  ".tsv",     ".txt", ".json", ".jsonl", ".xlsx",
                              ".html", ".parquet", ".gz",  ".zip",  ".onnx",  ".safetensors",
                              ".pt",   ".pth",     ".pkl", ".npy",  ".npz",   ".gguf"};
  if (std::ranges::count(others, ascii_lower(path.extension().string())) > 0)
    throw InputError("{} would be an HDF5 file; give it a name that ends in .h5", show(path));
}

void write_file(const Path& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

void keep_copy(const Path& original, const Path& copy) {
  PendingFile file(copy, Readers::owner);
  std::ifstream from(original, std::ios::binary);
  for (std::string piece(1 << 20, '\0'); from.read(piece.data(), std::ssize(piece)).gcount() > 0;)
    file.write(std::string_view(piece).substr(0, from.gcount()));
  if (!from.eof()) fail_to_write(copy);
  file.commit();
}

void append_to_file(const Path& path, std::string_view bytes) {
  const int descriptor = open_to_write(path, O_APPEND);
  if (descriptor < 0) fail_to_write(path);
  const bool written = write_all(descriptor, bytes);
  if (close(descriptor) != 0 || !written) fail_to_write(path);
}

void remove_temporaries(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == temporary_extension) remove(entry.path());
  }
}

void remove_temporaries_of(const Path& file) {
  for (const auto& entry : std::filesystem::directory_iterator(absolute(file).parent_path())) {
    const Path& path = entry.path();
    if (path.extension() == temporary_extension && path.stem().stem() == file.filename())
      remove(path);
  }
}

bool create_exclusively(const Path& path) {
  const int descriptor = open_to_write(path, O_EXCL);
  if (descriptor < 0 && errno != EEXIST) fail_to_write(path);
  if (descriptor >= 0) close(descriptor);
  return descriptor >= 0;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output; check where it leads");
  }
}

}  // namespace kan
