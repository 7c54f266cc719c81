#include "kan/data/line_reader.hpp"

#include <fmt/ranges.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <vector>

#include "kan/core/error.hpp"

namespace kan {
namespace {

using Read = std::function<std::size_t(char*, std::size_t)>;

[[noreturn]] void fail_to_unpack(const Path& path, std::string_view cause) {
  throw InputError("{} is damaged or incomplete ({}); fetch or compress it again", show(path),
                   printable(cause));
}

bool is_zip_archive(const Path& path) {
  if (!is_regular_file(path)) return false;  // peeking would eat a pipe's first bytes
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "PK\x03\x04";
}

Read open_plain_or_gzip(const Path& path) {
  gzFile opened = gzopen(path.c_str(), "rbe");
  if (opened == nullptr) throw InputError("cannot open {}; check its permissions", show(path));
  return [path, file = std::shared_ptr<gzFile_s>(opened, gzclose)](char* out, std::size_t size) {
    const int count = gzread(file.get(), out, static_cast<unsigned>(size));
    int code = Z_OK;
    const std::string_view message = gzerror(file.get(), &code);
    if (count < 0 || code != Z_OK) fail_to_unpack(path, message.substr(message.rfind(':') + 2));
    return static_cast<std::size_t>(count);
  };
}

Read open_zip(const Path& path) {
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (opened == nullptr) fail_to_unpack(path, "it has no zip directory");
  const std::shared_ptr<zip_t> archive(opened, zip_discard);

  std::vector<std::string> members;
  for (zip_int64_t i = 0; i < zip_get_num_entries(opened, 0); ++i) {
    const char* found = zip_get_name(opened, i, 0);
    const std::string name = found == nullptr ? "/" : found;
    if (!name.ends_with('/') && !name.starts_with("__MACOSX/")) members.push_back(name);
  }
  if (members.size() != 1) {
    const std::size_t count = members.size();
    members.resize(std::min<std::size_t>(count, 8));
    throw InputError("{} holds {} files ({}); unzip it and name the one that you want", show(path),
                     count, printable(fmt::format("{}", fmt::join(members, ", "))));
  }
  zip_file_t* member = zip_fopen(opened, members[0].c_str(), 0);
  if (member == nullptr) fail_to_unpack(path, zip_strerror(opened));
  const std::shared_ptr<zip_file_t> file(member, [archive](zip_file_t* own) { zip_fclose(own); });
  return [path, file](char* out, std::size_t size) {
    const zip_int64_t count = zip_fread(file.get(), out, size);
    if (count < 0) fail_to_unpack(path, zip_file_strerror(file.get()));
    return static_cast<std::size_t>(count);
  };
}

}  // namespace

LineReader::LineReader(Path path) : path_(std::move(path)) {
  require_readable(path_);
  read_ = is_zip_archive(path_) ? open_zip(path_) : open_plain_or_gzip(path_);
  refill();
  if (buffer_.starts_with("\xff\xfe") || buffer_.starts_with("\xfe\xff")) {
    throw InputError("{}:1: the file is UTF-16; save it as UTF-8", show(path_));
  }
  if (buffer_.starts_with("\xef\xbb\xbf")) start_ = 3;
  // Elsewhere a lone CR is part of the text.
  if (buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos)
    line_end_ = '\r';
}

bool LineReader::refill() {
  constexpr std::size_t piece = 1 << 20;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > longest_line) {
    throw InputError(
        "{}:{}: the line is over 16 MiB; check that this is a text file with line ends",
        show(path_), line_number_ + 1);
  }
  buffer_.resize(kept + piece);
  buffer_.resize(kept + read_(&buffer_[kept], piece));
  return buffer_.size() > kept;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = buffer_.find(line_end_, start_);
  while (end == std::string::npos && refill()) end = buffer_.find(line_end_);
  if (start_ == buffer_.size()) return std::nullopt;

  end = std::min(end, buffer_.size());
  std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
  start_ = std::min(end + 1, buffer_.size());
  ++line_number_;
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string LineReader::place() const { return fmt::format("{}:{}", show(path_), line_number_); }

}  // namespace kan
