#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace kan::cpu {

/// Scratch floats that only grow. They are mapped directly, so that pages cost nothing until
/// touched, return to the system when freed, and can be huge: the tape is read at long strides.
class Buffer {
 public:
  Buffer() = default;
  ~Buffer() { release(); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  /// Room for `count` floats. Growing loses the contents; new memory is zero.
  float* reserve(std::size_t count) {
    if (count * sizeof(float) > bytes_) {
      release();
      const std::size_t bytes = count * sizeof(float) * 3 / 2;
      void* memory =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (memory == MAP_FAILED) throw std::bad_alloc();
      madvise(memory, bytes, MADV_HUGEPAGE);
      data_ = static_cast<float*>(memory);
      bytes_ = bytes;
    }
    return data_;
  }

  [[nodiscard]] float* data() const { return data_; }

 private:
  void release() {
    if (data_ != nullptr) munmap(data_, bytes_);
    data_ = nullptr;
    bytes_ = 0;
  }

  float* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace kan::cpu
