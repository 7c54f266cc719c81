#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <span>

#include "base/files.hpp"
#include "base/state.hpp"

namespace kan {

/// A safetensors file. It is read piece by piece and not mapped, so it takes no memory. Any number
/// of threads may read. All throw InputError, naming the file.
class Safetensors {
 public:
  using Metadata = std::map<std::string, std::string>;
  struct NewTensor {
    Array<float> array;
    bool as_bf16 = false;
  };

  explicit Safetensors(Path path);

  static void write(const std::map<std::string, NewTensor>& tensors, const Metadata& metadata,
                    const Path& target);

  /// Empty for a key that it lacks.
  [[nodiscard]] std::string metadata(const std::string& key) const {
    return metadata_.contains(key) ? metadata_.at(key) : "";
  }

  [[nodiscard]] bool contains(const std::string& name) const { return tensors_.contains(name); }
  void require(const std::string& name, const Shape& shape) const;
  [[nodiscard]] std::int64_t rows_of(const std::string& matrix) const;

  /// Fills `out` from the tensor's element number `first` on.
  void read(const std::string& name, std::size_t first, std::span<float> out) const;
  [[nodiscard]] Array<float> read(const std::string& name, const Shape& shape) const;

  /// A copy in which the named tensors have these values, as floats.
  void write_changed(const std::map<std::string, std::vector<float>>& changes,
                     const Path& target) const;

  /// Of every byte.
  [[nodiscard]] std::string fingerprint() const;

 private:
  struct Tensor {
    std::string type;
    Shape shape;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  static std::string header_of(const std::map<std::string, Tensor>& tensors,
                               const Metadata& metadata);
  void read_header();
  void read_bytes(std::uint64_t offset, std::span<std::byte> out) const;
  [[noreturn]] void damaged(std::string_view cause) const;

  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t size_ = 0;
  std::uint64_t data_start_ = 0;
  std::map<std::string, Tensor> tensors_;
  Metadata metadata_;
};

}  // namespace kan
