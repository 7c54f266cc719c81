#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"

/// What the file formats share: checked calls, and caution with files from elsewhere.
namespace kan::hdf5 {

/// HDF5 or a check of ours refused. Callers add the file's name and the remedy.
class Failure : public Error {
 public:
  using Error::Error;
};

/// Hold this around every use of HDF5, which is often built without thread safety.
[[nodiscard]] std::unique_lock<std::mutex> enter();

[[noreturn]] void throw_last_failure();

template <typename Status>
Status check(Status status) {
  if (status < 0) throw_last_failure();
  return status;
}

/// Owns any HDF5 identifier.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  /// Closes now and reports failure, as a destructor cannot.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): stands for the id

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The 1.8 format, whose metadata has checksums, and no file locks, which some mounts refuse.
Handle file_access();
/// No time stamps, so that equal contents give equal bytes.
Handle creation_properties(hid_t property_class);

Handle make_space(const std::vector<hsize_t>& extent);
std::vector<hsize_t> extent_of(hid_t space);

/// Fixed-length, because variable-length text lives in a heap that has no checksum.
Handle text_type(std::size_t length);

void write_attribute(hid_t object, const char* name, std::string_view text);
std::string read_attribute(hid_t object, const char* name);

/// Marks a file with its kind and the version of that kind's layout.
void write_header(hid_t file, std::string_view kind, int version);

/// A whole file of another kind, or from a newer release: not damaged, and not to be replaced.
class WrongFormat : public InputError {
 public:
  using InputError::InputError;
};

/// Opens a file of `kind` with a version from 1 to `newest`.
Handle open_file(const Path& path, std::string_view kind, int newest);

/// Opens a direct child of `group`, refusing links and storage that lead to other files.
Handle open_child(hid_t group, const std::string& name);

}  // namespace kan::hdf5
