#include "encoder/safetensors.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/hash.hpp"

namespace kan {
namespace {

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::uint16_t nearest_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <typename Number>
std::string_view raw_bytes(const std::vector<Number>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)};
}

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
    if (name == "__metadata__") {
      if (!entry.is_null()) entry.get_to(metadata_);
      continue;
    }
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

std::int64_t Safetensors::rows_of(const std::string& matrix) const {
  const Shape shape = contains(matrix) ? tensors_.at(matrix).shape : Shape();
  if (shape.size() != 2 || shape[0] < 1) damaged(fmt::format("{} is no matrix", quote(matrix)));
  return shape[0];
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

std::string Safetensors::header_of(const std::map<std::string, Tensor>& tensors,
                                   const Metadata& metadata) {
  nlohmann::json entries{{"__metadata__", metadata}};
  for (std::uint64_t end = 0; const auto& [name, tensor] : tensors) {
    const std::uint64_t begin = std::exchange(end, end + tensor.end - tensor.begin);
    entries[name] = {
        {"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
  }
  std::string header = entries.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  return std::string(raw_bytes(std::vector<std::uint64_t>{header.size()})) + header;
}

void Safetensors::write(const std::map<std::string, NewTensor>& tensors, const Metadata& metadata,
                        const Path& target) {
  std::map<std::string, Tensor> layout;
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t begin = data.size();
    std::vector<std::uint16_t> halves;
    std::ranges::transform(tensor.array.values, std::back_inserter(halves), nearest_bf16);
    data += tensor.as_bf16 ? raw_bytes(halves) : raw_bytes(tensor.array.values);
    layout[name] = {tensor.as_bf16 ? "BF16" : "F32", tensor.array.shape, begin, data.size()};
  }
  write_file(target, header_of(layout, metadata) + data);
}

void Safetensors::write_changed(const std::map<std::string, std::vector<float>>& changes,
                                const Path& target) const {
  std::map<std::string, Tensor> layout = tensors_;
  for (const auto& [name, values] : changes)
    layout[name] = {"F32", tensors_.at(name).shape, 0, raw_bytes(values).size()};
  PendingFile file(target);
  file.write(header_of(layout, {{"format", "pt"}}));
  for (const auto& [name, tensor] : tensors_) {
    if (const auto change = changes.find(name); change != changes.end()) {
      file.write(raw_bytes(change->second));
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
