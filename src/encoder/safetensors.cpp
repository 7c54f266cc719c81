#include "encoder/safetensors.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"

namespace kan {
namespace {

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

float from_f16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const int mantissa = (bits & 0x3ff) | (exponent > 0 ? 0x400 : 0);
  const float size = exponent == 0x1f
                         ? INFINITY
                         : std::ldexp(static_cast<float>(mantissa), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace

Safetensors::Safetensors(Path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  require_readable(path_);
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!file_ || !is_regular_file(path_)) damaged("it cannot be opened as a file");
  size_ = file_size(path_);
  try {
    read_header();
  } catch (const nlohmann::json::exception&) {
    damaged("its header is not a list of tensors");
  }
}

void Safetensors::read_header() {
  constexpr std::uint64_t longest_header = 100 << 20;
  std::uint64_t length = 0;
  read_bytes(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > std::min(longest_header, size_ - sizeof length))
    damaged("it is cut short, or no safetensors file, such as a pointer of Git LFS");
  std::string header(length, '\0');
  read_bytes(sizeof length, std::as_writable_bytes(std::span(header)));
  data_start_ = sizeof length + length;
  const auto entries = nlohmann::json::parse(header);
  for (const auto& [name, entry] : entries.items()) {
    if (name == "__metadata__") continue;
    const auto& offsets = entry.at("data_offsets");
    const Tensor& tensor =
        tensors_[name] = {entry.at("dtype").get<std::string>(), entry.at("shape").get<Shape>(),
                          offsets.at(0).get<std::uint64_t>(), offsets.at(1).get<std::uint64_t>()};
    if (tensor.begin > tensor.end || tensor.end > size_ - data_start_) damaged("it is cut short");
  }
}

void Safetensors::require(const std::string& name, const Shape& shape) const {
  if (!contains(name)) {
    throw InputError(
        "{} lacks {}, so it is not the model that config.json describes; get both again",
        show(path_), quote(name));
  }
  const Tensor& tensor = tensors_.at(name);
  if (tensor.shape != shape) {
    throw InputError("{} has {} of shape {}, and config.json says {}; get both again", show(path_),
                     quote(name), tensor.shape, shape);
  }
  if (tensor.type != "F32" && tensor.type != "F16" && tensor.type != "BF16") {
    throw InputError("{} holds {} as {}; use a model in F32, F16 or BF16", show(path_), quote(name),
                     quote(tensor.type));
  }
  double bytes = tensor.type == "F32" ? 4 : 2;
  for (const std::int64_t length : shape) bytes *= static_cast<double>(length);
  if (bytes != static_cast<double>(tensor.end - tensor.begin)) damaged("a tensor's size is wrong");
}

void Safetensors::read(const std::string& name, std::size_t first, std::span<float> out) const {
  const Tensor& tensor = tensors_.at(name);
  const std::uint64_t start = data_start_ + tensor.begin;
  if (tensor.type == "F32") {
    read_bytes(start + first * sizeof(float), std::as_writable_bytes(out));
    return;
  }
  std::vector<std::uint16_t> halves(out.size());
  read_bytes(start + first * sizeof halves[0], std::as_writable_bytes(std::span(halves)));
  std::ranges::transform(halves, out.begin(), tensor.type == "F16" ? from_f16 : from_bf16);
}

Array<float> Safetensors::read(const std::string& name, const Shape& shape) const {
  require(name, shape);
  std::size_t count = 1;
  for (const std::int64_t length : shape) count *= length;
  Array<float> array{shape, std::vector<float>(count)};
  read(name, 0, array.values);
  // Bytes cannot stand for these, so int8 would hide them.
  if (std::ranges::count_if(array.values, [](float value) { return !std::isfinite(value); }) > 0)
    damaged("some of its weights are not finite");
  return array;
}

void Safetensors::write_changed(const std::map<std::string, std::vector<float>>& changes,
                                const Path& target) const {
  nlohmann::json entries{{"__metadata__", {{"format", "pt"}}}};
  for (std::uint64_t end = 0; const auto& [name, tensor] : tensors_) {
    const bool changed = changes.contains(name);
    const std::uint64_t begin = end;
    end += changed ? changes.at(name).size() * sizeof(float) : tensor.end - tensor.begin;
    entries[name] = {{"dtype", changed ? "F32" : tensor.type},
                     {"shape", tensor.shape},
                     {"data_offsets", {begin, end}}};
  }
  std::string header = entries.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  PendingFile file(target);
  file.write({length.data(), length.size()});
  file.write(header);
  for (const auto& [name, tensor] : tensors_) {
    if (const auto change = changes.find(name); change != changes.end()) {
      file.write({reinterpret_cast<const char*>(change->second.data()),
                  change->second.size() * sizeof(float)});
      continue;
    }
    std::string bytes(tensor.end - tensor.begin, '\0');
    read_bytes(data_start_ + tensor.begin, std::as_writable_bytes(std::span(bytes)));
    file.write(bytes);
  }
  file.commit();
}

std::string Safetensors::fingerprint() const {
  Hasher hasher;
  std::vector<std::byte> piece(std::size_t{1} << 18);
  for (std::uint64_t offset = 0; offset < size_; offset += piece.size()) {
    piece.resize(std::min<std::uint64_t>(piece.size(), size_ - offset));
    read_bytes(offset, piece);
    hasher.add_bytes(piece);
  }
  return hasher.hex();
}

void Safetensors::read_bytes(std::uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t got =
        pread(fileno(file_.get()), out.data(), out.size(), static_cast<off_t>(offset));
    if (got <= 0) damaged("it is cut short, or cannot be read");
    offset += got;
    out = out.subspan(got);
  }
}

void Safetensors::damaged(std::string_view cause) const {
  throw InputError("{} is damaged: {}. Delete it{} and get it again", show(path_), cause,
                   is_symlink(path_) ? " and the file that it links to," : "");
}

}  // namespace kan
