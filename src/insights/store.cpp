#include "insights/store.hpp"
#include <fcntl.h>
#include <unistd.h>
#include <cstdlib>
#include "base/error.hpp"
#include "base/hash.hpp"

namespace kan::insights {

namespace {

std::uint64_t hash_of(std::string_view bytes) { return Hasher().add(bytes).value(); }

int nameless_file() {
  std::error_code unusable;
  std::string name = std::filesystem::temp_directory_path(unusable) / "kan_dist-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

}  // namespace

struct ReadingStore::Header {
  [[nodiscard]] std::uint64_t checksum_with(std::string_view bytes) const {
    return Hasher().add_values(std::array{key, size, is_final}).add(bytes).value();
  }

  std::uint64_t key, size;
  std::uint64_t is_final;  ///< 0 if a later run may judge what this one could not
  std::uint64_t checksum;
};

ReadingStore::ReadingStore(const Path& folder, const std::string& signature)
    : stream_(nullptr, std::fclose) {
  if (!folder.empty()) {
    make_private_folder(folder);
    file_ = folder / (signature + ".readings");
    if (lock_.emplace(folder / (signature + ".lock")).acquire(1) == FileLock::Outcome::busy)
      throw InputError("another run is using {}; wait for it, or give `keep` another folder",
                       show(folder));
  }
  constexpr mode_t for_owner = 0600;
  stream_.reset(fdopen(
      file_.empty() ? nameless_file()
                    : open(file_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, for_owner),
      "r+b"));
  if (!stream_) fail();
  if (!file_.empty()) index();
}

void ReadingStore::fail() const {
  if (file_.empty()) throw Error("cannot write a temporary file; free some space, or set TMPDIR");
  throw Error("cannot write {}; free some space, or give `keep` another folder", show(file_));
}

std::optional<std::pair<ReadingStore::Header, std::string>> ReadingStore::read_at(
    std::int64_t place) const {
  const int descriptor = fileno(stream_.get());
  Header header{};
  const std::int64_t start = place + std::int64_t{sizeof header};
  if (pread(descriptor, &header, sizeof header, place) != sizeof header ||
      std::cmp_greater(header.size, end_ - start))
    return std::nullopt;
  std::string bytes(header.size, 0);
  if (pread(descriptor, bytes.data(), bytes.size(), start) != std::ssize(bytes) ||
      header.checksum_with(bytes) != header.checksum)
    return std::nullopt;
  return std::pair(header, std::move(bytes));
}

void ReadingStore::index() {
  end_ = static_cast<std::int64_t>(file_size(file_));
  std::int64_t place = 0;
  while (const auto entry = read_at(place)) {
    if (entry->first.is_final != 0) places_[entry->first.key] = place;
    place += std::int64_t{sizeof(Header)} + std::ssize(entry->second);
  }
  // What follows was cut short or damaged, and is encoded again.
  end_ = place;
  if (ftruncate(fileno(stream_.get()), end_) != 0) fail();
}

bool ReadingStore::has(std::string_view text) const { return places_.contains(hash_of(text)); }

std::optional<ReviewReading> ReadingStore::find(std::string_view text) const {
  const auto found = places_.find(hash_of(text));
  if (found == places_.end()) return std::nullopt;
  const auto entry = read_at(found->second);
  if (!entry) fail();
  return unpacked_reading(entry->second);
}

void ReadingStore::add(std::string_view text, const ReviewReading& reading) {
  std::string bytes = packed(reading);
  Header header{hash_of(text), bytes.size(), reading.is_judged ? 1U : 0U};
  header.checksum = header.checksum_with(bytes);
  bytes.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
  if (pwrite(fileno(stream_.get()), bytes.data(), bytes.size(), end_) != std::ssize(bytes)) fail();
  places_[header.key] = std::exchange(end_, end_ + std::ssize(bytes));
}

}  // namespace kan::insights
