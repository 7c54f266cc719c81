#include "base/hdf5.hpp"

#include "base/text.hpp"

namespace kan::hdf5 {

std::unique_lock<std::mutex> enter() {
  static std::mutex mutex;
  static bool started = false;
  std::unique_lock lock(mutex);
  if (!std::exchange(started, true)) {
    H5dont_atexit();  // its clean-up can crash after a failed write
    H5PLset_loading_state(0);
  }
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

void throw_last_failure() {
  std::string cause = "HDF5 failed";
  const auto note_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &cause);
  // A system call's failure comes with a page of particulars; its reason is enough.
  constexpr std::string_view marker = "error message = '";
  if (const std::size_t start = cause.find(marker); start != std::string::npos) {
    cause.erase(0, start + marker.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Failure("{}", printable(cause));
}

Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  // In 1.12.0 only HDF5_USE_FILE_LOCKING=FALSE turns them off.
#if H5_VERSION_GE(1, 12, 1) || !H5_VERSION_GE(1, 11, 0)
  check(H5Pset_file_locking(access, false, true));
#endif
  return access;
}

Handle creation_properties(hid_t property_class) {
  Handle properties(H5Pcreate(property_class));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle make_space(const std::vector<hsize_t>& extent) {
  return Handle(extent.empty()
                    ? H5Screate(H5S_SCALAR)
                    : H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
}

std::vector<hsize_t> extent_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) throw Failure("an entry has no shape");
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr));
  return extent;
}

Handle text_type(std::size_t length) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, std::max<std::size_t>(length, 1)));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void write_attribute(hid_t object, const char* name, std::string_view text) {
  const Handle type = text_type(text.size());
  const Handle attribute(H5Acreate2(object, name, type, make_space({}), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, std::string(text).c_str()));
}

std::string read_attribute(hid_t object, const char* name) {
  constexpr std::size_t longest = 4096;
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
      H5Tget_size(type) > longest || !extent_of(Handle(H5Aget_space(attribute))).empty()) {
    throw Failure("the attribute '{}' is not short fixed-length text", name);
  }
  std::string text(H5Tget_size(type), '\0');
  check(H5Aread(attribute, type, text.data()));
  return text.substr(0, text.find('\0'));
}

void write_header(hid_t file, std::string_view kind, int version) {
  write_attribute(file, "kind", kind);
  write_attribute(file, "format", std::to_string(version));
}

Handle open_file(const Path& path, std::string_view kind, int newest) {
  require_readable(path);
  if (!is_regular_file(path)) throw Failure("it is not a regular file");
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
  if (check(H5Aexists(file, "kind")) == 0) {
    throw WrongFormat("{} is an HDF5 file that kan_dist did not write; name a {} file", show(path),
                      kind);
  }
  if (const std::string found = read_attribute(file, "kind"); found != kind) {
    throw WrongFormat("{} is a {} file; name a {} file", show(path), printable(found), kind);
  }
  const int version = parse_number<int>(read_attribute(file, "format")).value_or(0);
  if (version < 1) throw Failure("its format has no version");
  if (version > newest) {
    throw WrongFormat("{} has {} format {}, and this kan_dist reads up to {}; upgrade kan_dist",
                      show(path), kind, version, newest);
  }
  return file;
}

Handle open_child(hid_t group, const std::string& name) {
  H5L_info_t link{};
  check(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
  if (link.type != H5L_TYPE_HARD) throw Failure("{} is a link", quote(name));
  Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT));
  if (H5Iget_type(object) == H5I_DATASET) {
    const Handle properties(H5Dget_create_plist(object));
    if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) != 0) {
      throw Failure("{} is stored in another file", quote(name));
    }
  }
  return object;
}

}  // namespace kan::hdf5
