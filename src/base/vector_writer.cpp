#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "base/hdf5.hpp"
#include "base/vector_file.hpp"
#include "base/vocabulary.hpp"

namespace kan {

using hdf5::check;
using hdf5::Handle;

class VectorWriter::Impl {
 public:
  Impl(const Path& path, int width, std::string_view host, std::string fingerprint, Readers readers)
      : path_(path),
        pending_(path, readers),
        width_(width),
        kept_fingerprint_(std::move(fingerprint)) {
    pending_.write(host);
    guarded([&] {
      const char* const name = pending_.temporary().c_str();
      if (host.empty()) {
        file_ = Handle(H5Fcreate(name, H5F_ACC_TRUNC, hdf5::creation_properties(H5P_FILE_CREATE),
                                 hdf5::file_access()));
        group_ = Handle(H5Gopen2(file_, "/", H5P_DEFAULT));
      } else {
        file_ = Handle(H5Fopen(name, H5F_ACC_RDWR, hdf5::file_access()));
        group_ = Handle(H5Gcreate2(file_, vectors_group, H5P_DEFAULT,
                                   hdf5::creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
      }
      // Small chunks, because a reader wants scattered rows and fetches a chunk whole.
      const std::array<hsize_t, 2> chunk{16, width_};
      const std::array<hsize_t, 2> empty{0, width_};
      const std::array<hsize_t, 2> largest{H5S_UNLIMITED, width_};
      const Handle properties = hdf5::creation_properties(H5P_DATASET_CREATE);
      check(H5Pset_chunk(properties, 2, chunk.data()));

      values_ = Handle(H5Dcreate2(group_, "vectors", H5T_IEEE_F32LE,
                                  Handle(H5Screate_simple(2, empty.data(), largest.data())),
                                  H5P_DEFAULT, properties, H5P_DEFAULT));
    });
  }

  ~Impl() {
    const auto lock = hdf5::enter();
    values_ = {};
    group_ = {};
    file_ = {};
  }

  void add(std::string_view word, std::span<const float> values) {
    constexpr std::size_t rows_per_write = 1024;
    if (vocabulary_.size() == std::numeric_limits<std::int32_t>::max()) {
      throw InputError("{} cannot hold more than 2^31 words", show(path_));
    }
    vocabulary_.letters += word;
    vocabulary_.starts.push_back(std::ssize(vocabulary_.letters));
    vocabulary_.row_checksums.push_back(Vocabulary::row_checksum(values));
    fingerprint_.add(word).add_values(values);
    waiting_.insert(waiting_.end(), values.begin(), values.end());
    if (waiting_.size() == rows_per_write * width_) guarded([&] { write_waiting_rows(); });
  }

  std::size_t commit() {
    auto& rows = vocabulary_.sorted_rows;
    const auto word = [&](std::int32_t row) { return vocabulary_.word(row); };
    rows.resize(vocabulary_.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, word);
    guarded([&] {
      write_waiting_rows();
      write_list("letters", H5T_NATIVE_UINT8, vocabulary_.letters);
      write_list("starts", H5T_NATIVE_INT64, vocabulary_.starts);
      write_list("sorted_rows", H5T_NATIVE_INT32, rows);
      write_list("row_checksums", H5T_NATIVE_UINT32, vocabulary_.row_checksums);
      hdf5::write_header(group_, vectors_kind, vectors_version);
      hdf5::write_attribute(group_, "fingerprint",
                            kept_fingerprint_.empty() ? fingerprint_.hex() : kept_fingerprint_);
      hdf5::write_attribute(group_, "checksum", vocabulary_.checksum());
      values_.close();
      group_.close();
      file_.close();
    });
    pending_.commit();
    return std::ranges::unique(rows, {}, word).size();
  }

 private:
  template <typename Work>
  void guarded(const Work& work) {
    const auto lock = hdf5::enter();
    try {
      work();
    } catch (const hdf5::Failure& failure) {
      throw Error("cannot write {}: {}; check the disk's space", show(path_), failure.what());
    }
  }

  void write_waiting_rows() {
    if (waiting_.empty()) return;
    const std::vector<hsize_t> count{waiting_.size() / width_, width_};
    const std::array<hsize_t, 2> extent{vocabulary_.size(), width_};
    const std::array<hsize_t, 2> start{extent[0] - count[0], 0};
    check(H5Dset_extent(values_, extent.data()));
    const Handle space(H5Dget_space(values_));
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    check(H5Dwrite(values_, H5T_NATIVE_FLOAT, hdf5::make_space(count), space, H5P_DEFAULT,
                   waiting_.data()));
    waiting_.clear();
  }

  template <typename List>
  void write_list(const char* name, hid_t type, const List& list) {
    Handle dataset(H5Dcreate2(group_, name, type, hdf5::make_space({list.size()}), H5P_DEFAULT,
                              hdf5::creation_properties(H5P_DATASET_CREATE), H5P_DEFAULT));
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, list.data()));
    dataset.close();
  }

  Path path_;
  PendingFile pending_;
  hsize_t width_;
  std::string kept_fingerprint_;
  Handle file_;
  Handle group_;
  Handle values_;
  Vocabulary vocabulary_;
  Hasher fingerprint_;
  std::vector<float> waiting_;
};

VectorWriter::VectorWriter(const Path& path, int width)
    : VectorWriter(path, width, "", "", Readers::usual) {}

VectorWriter::VectorWriter(const Path& path, int width, std::string_view host,
                           std::string fingerprint, Readers readers)
    : impl_(std::make_unique<Impl>(path, width, host, std::move(fingerprint), readers)) {}

VectorWriter::~VectorWriter() = default;

void VectorWriter::add(std::string_view word, std::span<const float> values) {
  impl_->add(word, values);
}

std::size_t VectorWriter::commit() { return impl_->commit(); }

}  // namespace kan
