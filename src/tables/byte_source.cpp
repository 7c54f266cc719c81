#include "tables/byte_source.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/reader_program.hpp"

namespace kan {
namespace {

constexpr std::size_t piece_size = 1 << 20;

[[noreturn]] void fail_to_unpack(const Path& path, std::string_view cause) {
  throw InputError("{} is damaged or incomplete ({}); fetch or compress it again", show_input(path),
                   printable(cause));
}

class FileBytes final : public ByteSource {
 public:
  explicit FileBytes(Path path)
      : path_(std::move(path)),
        descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
  }
  ~FileBytes() override { close(descriptor_); }
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;

  bool append_to(std::string& bytes) override {
    ssize_t count = 0;
    while ((count = read(descriptor_, piece_.data(), piece_.size())) < 0) {
      if (errno != EINTR && errno != EAGAIN) fail();
      std::ignore = has_input(-1);
    }
    bytes.append(piece_.data(), count);
    return count > 0;
  }

  [[nodiscard]] bool ready() const override { return has_input(0); }

 private:
  [[nodiscard]] bool has_input(int milliseconds) const {
    pollfd request{descriptor_, POLLIN, 0};
    return poll(&request, 1, milliseconds) > 0;
  }

  [[noreturn]] void fail() const {
    if (errno == EBADF)
      throw InputError("standard input is closed; name a file, or pipe the reviews in");
    const std::string reason = std::generic_category().message(errno);
    throw InputError("cannot read {}: {}; check the path and its permissions", show_input(path_),
                     reason);
  }

  Path path_;
  int descriptor_;
  std::vector<char> piece_ = std::vector<char>(piece_size);
};

class PrependedBytes final : public ByteSource {
 public:
  PrependedBytes(std::string start, std::unique_ptr<ByteSource> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  bool append_to(std::string& bytes) override {
    if (start_.empty()) return rest_ && rest_->append_to(bytes);
    bytes += std::exchange(start_, {});
    return true;
  }

  [[nodiscard]] bool ready() const override { return !start_.empty() || !rest_ || rest_->ready(); }

 private:
  std::string start_;
  std::unique_ptr<ByteSource> rest_;
};

class GzipBytes final : public ByteSource {
 public:
  GzipBytes(Path path, std::unique_ptr<ByteSource> packed)
      : path_(std::move(path)), packed_(std::move(packed)) {
    constexpr int expect_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + expect_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipBytes() override { inflateEnd(&stream_); }
  GzipBytes(const GzipBytes&) = delete;
  GzipBytes& operator=(const GzipBytes&) = delete;

  bool append_to(std::string& bytes) override {
    stream_.next_out = piece_.data();
    stream_.avail_out = piece_size;
    while (stream_.avail_out == piece_size) {
      if (stream_.avail_in == 0 && !refill()) return false;
      // Like gzip itself, read member after member and ignore padding at the end.
      if (between_members_ && *stream_.next_in != 0x1f) return false;
      packed_bytes_ += stream_.avail_in;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      packed_bytes_ -= stream_.avail_in;
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&stream_);
      } else if (status != Z_OK) {
        fail_to_unpack(path_, stream_.msg == nullptr ? "it cannot be unpacked" : stream_.msg);
      }
    }
    require_modest_growth(path_, packed_bytes_, unpacked_bytes_ += piece_size - stream_.avail_out);
    bytes.append(reinterpret_cast<const char*>(piece_.data()), piece_size - stream_.avail_out);
    return true;
  }

  [[nodiscard]] bool ready() const override { return stream_.avail_in > 0 || packed_->ready(); }

 private:
  bool refill() {
    input_.clear();
    if (!packed_->append_to(input_)) {
      if (!between_members_) fail_to_unpack(path_, "unexpected end of file");
      return false;
    }
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(input_.size());
    return true;
  }

  Path path_;
  std::unique_ptr<ByteSource> packed_;
  std::string input_;
  std::vector<Bytef> piece_ = std::vector<Bytef>(piece_size);
  z_stream stream_{};
  bool between_members_ = false;
  std::uint64_t packed_bytes_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
};

class ZipBytes final : public ByteSource {
 public:
  explicit ZipBytes(Path path)
      : path_(std::move(path)),
        archive_(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) fail_to_unpack(path_, "it has no zip directory");
    if (is_workbook()) return;
    const std::string name = only_member();
    member_.reset(zip_fopen(archive_.get(), name.c_str(), 0));
    if (!member_) fail_to_unpack(path_, zip_strerror(archive_.get()));
    if (zip_stat_t sizes{}; zip_stat(archive_.get(), name.c_str(), 0, &sizes) == 0)
      require_modest_growth(path_, sizes.comp_size, bytes_left_ = sizes.size);
  }

  [[nodiscard]] bool is_workbook() const {
    const auto has = [&](const char* name) {
      return zip_name_locate(archive_.get(), name, ZIP_FL_NOCASE) >= 0;
    };
    return has("xl/workbook.xml") || (has("_rels/.rels") && !has("xl/workbook.bin"));
  }

  bool append_to(std::string& bytes) override {
    const std::size_t kept = bytes.size();
    bytes.resize(kept + piece_size);
    const zip_int64_t count = zip_fread(member_.get(), &bytes[kept], piece_size);
    if (count < 0) fail_to_unpack(path_, zip_file_strerror(member_.get()));
    if (std::cmp_greater(count, bytes_left_)) fail_to_unpack(path_, "it holds more than it says");
    bytes_left_ -= count;
    bytes.resize(kept + count);
    return count > 0;
  }

  [[nodiscard]] bool ready() const override { return true; }

 private:
  [[nodiscard]] std::string only_member() const {
    std::vector<std::string> members;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      const char* found = zip_get_name(archive_.get(), i, 0);
      const std::string name = found == nullptr ? "/" : found;
      if (name == "xl/workbook.bin" || name == "META-INF/manifest.xml") {
        throw InputError("{} is a spreadsheet of another kind; save it as xlsx or CSV",
                         show(path_));
      }
      if (!name.ends_with('/') && !name.starts_with("__MACOSX/")) members.push_back(name);
    }
    if (members.size() == 1) return members[0];
    const std::size_t count = members.size();
    members.resize(std::min<std::size_t>(count, 8));
    throw InputError("{} holds {} files ({}); unzip it and name the one that you want", show(path_),
                     count, printable(fmt::format("{}", fmt::join(members, ", "))));
  }

  Path path_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member_{nullptr, zip_fclose};
  std::uint64_t bytes_left_ = 0;
};

bool is_rarely_compressed(std::string_view start) {
  const bool bzip2 =
      start.starts_with("BZh") && start.size() >= 10 &&
      (start.substr(4).starts_with("1AY&SY") || start.substr(4).starts_with("\x17rE8P"));
  return bzip2 || start.starts_with("\xfd\x37zXZ") || start.starts_with("\x28\xb5\x2f\xfd") ||
         start.starts_with("\x50\x2a\x4d\x18");
}

void refuse_other_containers(const Path& path, std::string_view start) {
  if (start.starts_with("\x89HDF\r\n"))
    throw InputError("{} is HDF5; give it as text, either plain or gzipped", show_input(path));
  if (start.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError(
        "{} is an old or password-protected Excel or Word file; save it as xlsx or CSV",
        show_input(path));
  }
}

}  // namespace

Path unpacked_name(const Path& path) {
  constexpr std::array extensions{".gz", ".bz2", ".xz", ".zst"};
  const bool packed = std::ranges::count(extensions, ascii_lower(path.extension().string())) > 0;
  return packed ? path.stem() : path.filename();
}

void require_modest_growth(const Path& path, std::uint64_t packed, std::uint64_t unpacked) {
  constexpr std::uint64_t harmless = 32 << 20;
  constexpr std::uint64_t most_growth = 500;
  if (unpacked <= harmless || unpacked / most_growth <= packed) return;
  throw InputError(
      "{} unpacks to over {} times its size, as real reviews never do; if you trust it, give it as "
      "plain text",
      show_input(path), most_growth);
}

std::string show_input(const Path& path) { return path == "-" ? "standard input" : show(path); }

std::unique_ptr<ByteSource> prepend(std::string start, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<PrependedBytes>(std::move(start), std::move(rest));
}

std::unique_ptr<ByteSource> open_bytes(const Path& path, const std::string& sheet) {
  if (path != "-") require_readable(path);
  std::unique_ptr<ByteSource> file = std::make_unique<FileBytes>(path);
  std::string start;
  if (!file->append_to(start) || (start == "\x1f" && !file->append_to(start))) file.reset();
  const bool zipped = start.starts_with("PK\x03\x04");
  const bool parquet = start.starts_with("PAR1\x15");
  if (zipped || parquet || is_rarely_compressed(start)) {
    const Path place = path == "-" ? "/dev/stdin" : path;
    if (!is_regular_file(place))
      throw InputError(
          "{} is packed in a way that cannot be read from a pipe; save it and name the file",
          show_input(path));
    if (!zipped)
      return run_reader_program(place, parquet ? Container::parquet : Container::text, "");
    auto archive = std::make_unique<ZipBytes>(place);
    if (archive->is_workbook()) return run_reader_program(place, Container::workbook, sheet);
    return archive;
  }
  refuse_other_containers(path, start);
  const bool gzipped = start.starts_with("\x1f\x8b");
  file = prepend(std::move(start), std::move(file));
  if (gzipped) return std::make_unique<GzipBytes>(path, std::move(file));
  return file;
}

}  // namespace kan
