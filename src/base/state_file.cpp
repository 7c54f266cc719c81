#include "base/state_file.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/text.hpp"

#include "base/hdf5.hpp"
#include "base/vocabulary.hpp"

namespace kan {
namespace {

using hdf5::check;
using hdf5::Failure;
using hdf5::Handle;

constexpr const char* sums_group = "sums";
constexpr const char* sums_checksum = "sums_checksum";

template <typename Number>
hid_t native_type() {
  if constexpr (std::is_same_v<Number, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<Number, double>) return H5T_NATIVE_DOUBLE;
  return H5T_NATIVE_INT64;
}

void write_dataset(hid_t file, const std::string& path, hid_t type, const Shape& shape,
                   const void* values) {
  // Not by H5Pset_create_intermediate_group, whose groups get time stamps before HDF5 1.12.
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const std::string group = path.substr(0, slash);
    if (check(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) continue;
    Handle(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, hdf5::creation_properties(H5P_GROUP_CREATE),
                      H5P_DEFAULT))
        .close();
  }
  const Handle dataset(H5Dcreate2(file, path.c_str(), type,
                                  hdf5::make_space({shape.begin(), shape.end()}), H5P_DEFAULT,
                                  hdf5::creation_properties(H5P_DATASET_CREATE), H5P_DEFAULT));
  if (values != nullptr) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void write_value(hid_t file, const std::string& path, const std::string& text) {
  write_dataset(file, path, hdf5::text_type(text.size()), {}, text.c_str());
}

template <typename Number>
void write_value(hid_t file, const std::string& path, const Array<Number>& array) {
  write_dataset(file, path, native_type<Number>(), array.shape, array.values.data());
}

/// The memory of a file that HDF5's core driver builds, kept once the file is closed.
/// H5Fget_file_image copies an open file instead, and before HDF5 2 spoils its superblock's
/// checksum.
H5FD_file_image_callbacks_t building_into(std::string& image) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.udata = &image;
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* to) -> void* {
    try {
      static_cast<std::string*>(to)->resize(size);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    return static_cast<std::string*>(to)->data();
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return herr_t{0}; };
  callbacks.udata_copy = [](void* same) { return same; };
  callbacks.udata_free = [](void*) { return herr_t{0}; };
  return callbacks;
}

/// A little more than it takes in a file, since growing an image of gigabytes would copy it.
std::size_t room_for(const State& state) {
  constexpr std::size_t for_an_entry = 4096;
  std::size_t bytes = std::size_t{2} << 20;
  for (const auto& entry : state.entries()) {
    bytes += for_an_entry;
    std::visit(
        [&](const auto& value) {
          if constexpr (requires { value.values; }) bytes += std::span(value.values).size_bytes();
        },
        entry.second);
  }
  return bytes;
}

// HDF5 neither syncs nor reports every write error, so it builds the file in memory and we write.
std::string file_image(FileFormat format, const State& state, const State& sums = {}) {
  const auto lock = hdf5::enter();
  std::string image;
  image.reserve(room_for(state) + room_for(sums));
  const Handle access = hdf5::file_access();
  H5FD_file_image_callbacks_t callbacks = building_into(image);
  check(H5Pset_fapl_core(access, std::size_t{1} << 20, false));
  check(H5Pset_file_image_callbacks(access, &callbacks));
  Handle file(H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC,
                        hdf5::creation_properties(H5P_FILE_CREATE), access));
  hdf5::write_header(file, format.kind, format.version);
  hdf5::write_attribute(file, "checksum", state.checksum());
  for (const auto& entry : state.entries()) {
    std::visit([&](const auto& value) { write_value(file, entry.first, value); }, entry.second);
  }
  if (!sums.empty()) hdf5::write_attribute(file, sums_checksum, sums.checksum());
  for (const auto& entry : sums.entries()) {
    const std::string path = fmt::format("{}/{}", sums_group, entry.first);
    std::visit([&](const auto& value) { write_value(file, path, value); }, entry.second);
  }
  file.close();
  // The memory grew in steps. The superblock, in the 1.8 format, says where the file ends.
  constexpr std::size_t end_of_file_address = 28;
  std::uint64_t size = 0;
  std::memcpy(&size, &image.at(end_of_file_address), sizeof size);
  image.resize(size);
  return image;
}

class Reader {
 public:
  explicit Reader(std::uint64_t byte_budget, std::string_view passed_over = "")
      : bytes_left_(byte_budget), passed_over_(passed_over) {}

  State read(hid_t file) && {
    read_group(file, "", 0);
    return std::move(state_);
  }

 private:
  // Hard links can form cycles, so depth and count are bounded too.
  static constexpr int deepest = 16;
  static constexpr std::uint64_t bytes_per_entry = 32;

  static std::vector<std::string> children(hid_t group) {
    std::vector<std::string> names;
    const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return herr_t{0};
    };
    check(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &names));
    return names;
  }

  void read_group(hid_t group, const std::string& prefix, int depth) {
    if (depth > deepest) throw Failure("its groups nest more than {} deep", deepest);
    for (const std::string& name : children(group)) {
      const std::string path = prefix + name;
      if (path == vectors_group || path == passed_over_) continue;
      if (name.find('/') != std::string::npos) throw Failure("{} is no plain name", quote(name));
      spend(path, {}, bytes_per_entry);
      const Handle child = hdf5::open_child(group, name);
      if (H5Iget_type(child) == H5I_GROUP) {
        read_group(child, path + "/", depth + 1);
      } else {
        state_.set(path, read_dataset(child, path));
      }
    }
  }

  /// Takes an entry's size from the budget, and returns its number of elements.
  std::size_t spend(const std::string& path, const std::vector<hsize_t>& extent,
                    std::uint64_t element_size) {
    std::uint64_t bytes = element_size;
    bool overflowed = false;
    for (const hsize_t length : extent) overflowed |= __builtin_mul_overflow(bytes, length, &bytes);
    if (overflowed || bytes > bytes_left_) {
      throw Failure("{} is larger than the file's contents, or than 2 GiB", quote(path));
    }
    bytes_left_ -= bytes;
    return bytes / element_size;
  }

  State::Value read_dataset(hid_t dataset, const std::string& path) {
    if (check(H5Pget_layout(Handle(H5Dget_create_plist(dataset)))) == H5D_CHUNKED) {
      throw Failure("{} is chunked, which kan_dist never writes", quote(path));
    }
    const Handle type(H5Dget_type(dataset));
    const auto extent = hdf5::extent_of(Handle(H5Dget_space(dataset)));
    if (H5Tequal(type, H5T_IEEE_F32LE) > 0) return read_array<float>(dataset, path, extent);
    if (H5Tequal(type, H5T_IEEE_F64LE) > 0) return read_array<double>(dataset, path, extent);
    if (H5Tequal(type, H5T_STD_I64LE) > 0) return read_array<std::int64_t>(dataset, path, extent);
    if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 || !extent.empty()) {
      throw Failure("{} has a type that kan_dist never writes", quote(path));
    }
    std::string text(spend(path, {H5Tget_size(type)}, 1), '\0');
    check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
    if (text.size() == 1 && text[0] == '\0') text.clear();  // HDF5 has no empty text
    return text;
  }

  template <typename Number>
  Array<Number> read_array(hid_t dataset, const std::string& path,
                           const std::vector<hsize_t>& extent) {
    Array<Number> array{{extent.begin(), extent.end()},
                        std::vector<Number>(spend(path, extent, sizeof(Number)))};
    if (!array.values.empty()) {
      check(H5Dread(dataset, native_type<Number>(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    array.values.data()));
    }
    return array;
  }

  std::uint64_t bytes_left_;
  std::string_view passed_over_;
  State state_;
};

constexpr std::uint64_t largest_file = std::uint64_t{2} << 30;

std::string checked_image(const Path& path, FileFormat format, const State& state) {
  std::string image = file_image(format, state);
  if (image.size() > largest_file) {
    throw Error("cannot write {}: it would exceed 2 GiB; use a smaller model.hidden", show(path));
  }
  return image;
}

}  // namespace

void save_state(const Path& path, FileFormat format, const State& state,
                const std::optional<Path>& backup) {
  const std::string image = checked_image(path, format, state);
  PendingFile file(path, Readers::owner);
  file.write(image);
  file.commit(backup);
}

void save_state_and_sums(const Path& path, FileFormat format, const State& state, const State& sums,
                         Readers readers) {
  const std::string image = file_image(format, state, sums);
  PendingFile file(path, readers);
  file.write(image);
  file.commit();
}

void save_state_and_vectors(const Path& path, FileFormat format, const State& state,
                            const WordVectors& vectors, Readers readers) {
  constexpr std::size_t rows_at_once = 4096;
  const std::size_t width = vectors.width();
  VectorWriter writer(path, vectors.width(), checked_image(path, format, state),
                      vectors.fingerprint(), readers);
  std::vector<float> values(rows_at_once * width);
  for (std::size_t first = 0; first < vectors.size(); first += rows_at_once) {
    std::vector<std::int32_t> rows(std::min(rows_at_once, vectors.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    // Tokens are in lower case.
    std::erase_if(rows,
                  [&](auto row) { return ascii_lower(vectors.word(row)) != vectors.word(row); });
    vectors.read(rows, values);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      writer.add(vectors.word(rows[i]), std::span(values).subspan(i * width, width));
    }
  }
  writer.commit();
}

std::string kind_of_file(const Path& path) {
  const auto lock = hdf5::enter();
  return blaming<Failure>(path, [&] {
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    return check(H5Aexists(file, "kind")) > 0 ? hdf5::read_attribute(file, "kind") : "";
  });
}

State load_state(const Path& path, FileFormat format, State* sums) {
  const auto lock = hdf5::enter();
  return blaming<Failure>(path, [&] {
    const Handle file = hdf5::open_file(path, format.kind, format.version);
    const std::uint64_t size = file_size(path);
    const bool has_sums = check(H5Aexists(file, sums_checksum)) > 0;
    if (size > largest_file && !has_sums &&
        check(H5Lexists(file, vectors_group, H5P_DEFAULT)) == 0) {
      throw Failure("it is over 2 GiB, which kan_dist never writes");
    }
    State state = Reader(std::min(size, largest_file), has_sums ? sums_group : "").read(file);
    if (state.checksum() != hdf5::read_attribute(file, "checksum")) {
      throw Failure("its contents do not match its checksum");
    }
    if (sums != nullptr && has_sums) {
      *sums = Reader(size).read(hdf5::open_child(file, sums_group));
      if (sums->checksum() != hdf5::read_attribute(file, sums_checksum))
        throw Failure("its sums do not match their checksum");
    }
    return state;
  });
}

}  // namespace kan
