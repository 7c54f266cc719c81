#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <numeric>

#include "base/hdf5.hpp"
#include "base/state_file.hpp"
#include "base/vector_file.hpp"
#include "base/vocabulary.hpp"

namespace kan {
namespace {

using hdf5::check;
using hdf5::Failure;
using hdf5::Handle;

class VectorFile final : public WordVectors {
 public:
  /// `open` gives the group that holds the vectors.
  VectorFile(Path path, const std::function<Handle()>& open, std::string_view remedy)
      : path_(std::move(path)), remedy_(remedy) {
    guarded([&] {
      const Handle file = open();
      fingerprint_ = hdf5::read_attribute(file, "fingerprint");
      read_vocabulary(file);
      Handle values = hdf5::open_child(file, "vectors");
      const auto extent = hdf5::extent_of(Handle(H5Dget_space(values)));
      if (extent.size() != 2 || extent[0] != size() || extent[1] < 1 || extent[1] > widest) {
        throw Failure("its vectors do not match its words");
      }
      width_ = static_cast<int>(extent[1]);
      values_ = std::move(values);
    });
  }

  ~VectorFile() override {
    const auto lock = hdf5::enter();
    values_ = {};
  }

  [[nodiscard]] int width() const override { return width_; }
  [[nodiscard]] std::size_t size() const override { return vocabulary_.size(); }
  [[nodiscard]] std::string fingerprint() const override { return fingerprint_; }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view word) const override {
    const auto& rows = vocabulary_.sorted_rows;
    const auto found = std::ranges::lower_bound(
        rows, word, {}, [&](std::int32_t row) { return vocabulary_.word(row); });
    if (found == rows.end() || vocabulary_.word(*found) != word) return std::nullopt;
    return *found;
  }

  [[nodiscard]] std::string_view word(std::int32_t row) const override {
    return vocabulary_.word(row);
  }

  void read(std::span<const std::int32_t> rows, std::span<float> out) const override {
    // In the file's order, so that each chunk is read once.
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return rows[i]; });
    guarded([&] {
      const std::vector<hsize_t> count{1, static_cast<hsize_t>(width_)};
      const Handle one_row = hdf5::make_space(count);
      const Handle space(H5Dget_space(values_));
      for (const std::size_t i : order) {
        const std::array<hsize_t, 2> start{static_cast<hsize_t>(rows[i]), 0};
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                  nullptr));
        const std::span<float> row = out.subspan(i * width_, width_);
        check(H5Dread(values_, H5T_NATIVE_FLOAT, one_row, space, H5P_DEFAULT, row.data()));
        if (Vocabulary::row_checksum(row) != vocabulary_.row_checksums[rows[i]]) {
          throw Failure("row {} does not match its checksum", rows[i]);
        }
      }
    });
  }

 private:
  template <typename Work>
  void guarded(const Work& work) const {
    const auto lock = hdf5::enter();
    blaming<Failure>(path_, work, remedy_);
  }

  template <typename List>
  void read_list(hid_t file, const char* name, hid_t type, List& list) const {
    const Handle dataset = hdf5::open_child(file, name);
    const auto extent = hdf5::extent_of(Handle(H5Dget_space(dataset)));
    if (extent.size() != 1 || extent[0] > file_size(path_) / sizeof(list[0])) {
      throw Failure("'{}' is larger than the file", name);
    }
    list.resize(extent[0]);
    check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, list.data()));
  }

  void read_vocabulary(hid_t file) {
    auto& [letters, starts, rows, row_checksums] = vocabulary_;
    read_list(file, "letters", H5T_NATIVE_UINT8, letters);
    read_list(file, "starts", H5T_NATIVE_INT64, starts);
    read_list(file, "sorted_rows", H5T_NATIVE_INT32, rows);
    read_list(file, "row_checksums", H5T_NATIVE_UINT32, row_checksums);
    const auto count = std::ssize(rows);
    const bool consistent =
        std::ssize(starts) == count + 1 && std::ssize(row_checksums) == count &&
        starts.front() == 0 && starts.back() == std::ssize(letters) &&
        std::ranges::is_sorted(starts) &&
        std::ranges::all_of(rows, [&](std::int32_t row) { return row >= 0 && row < count; });
    if (!consistent || vocabulary_.checksum() != hdf5::read_attribute(file, "checksum")) {
      throw Failure("its words do not match their checksum");
    }
  }

  Path path_;
  std::string_view remedy_;
  Handle values_;
  Vocabulary vocabulary_;
  std::string fingerprint_;
  int width_ = 0;
};

}  // namespace

bool is_hdf5_file(const Path& path) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  if (!is_regular_file(path)) return false;
  std::string start(signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == signature;
}

bool is_vector_file(const Path& path) {
  const auto lock = hdf5::enter();
  try {
    hdf5::open_file(path, vectors_kind, vectors_version);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::unique_ptr<WordVectors> open_vector_file(const Path& path) {
  return std::make_unique<VectorFile>(
      path, [&] { return hdf5::open_file(path, vectors_kind, vectors_version); },
      "Delete it and convert the text file again");
}

std::unique_ptr<WordVectors> open_stored_vectors(const Path& path, FileFormat format) {
  const auto open = [&] { return hdf5::open_file(path, format.kind, format.version); };
  if (const auto lock = hdf5::enter(); H5Lexists(open(), vectors_group, H5P_DEFAULT) <= 0) {
    return nullptr;
  }
  return std::make_unique<VectorFile>(
      path, [&] { return hdf5::open_child(open(), vectors_group); }, "Export it again");
}

}  // namespace kan
