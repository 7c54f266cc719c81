#pragma once

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

/// A stand-in for NVIDIA's libraries, preloaded by tests/system/test_stand_in.py. It copies bytes
/// and computes nothing, but ends the process at any call that a GPU would refuse or get wrong.
/// KAN_STAND_IN_GPUS sets the number of GPUs.
namespace stand_in {

[[noreturn]] void fault(const std::string& what);

int gpu_count();
/// The calling thread's.
int& current_gpu();

/// Memory that an operation touches.
struct Access {
  const void* start;
  std::size_t bytes;
  bool writes = false;
};

struct Operation {
  std::string name;
  std::vector<Access> accesses = {};
};

/// For each stream, how many of its operations are known to have ended.
using Clock = std::map<const void*, std::uint64_t>;

struct Graph {
  std::vector<Operation> operations;
};

struct Stream {
  int gpu = 0;
  Clock clock;
  Graph* capture = nullptr;
  std::thread::id capturer;
  bool awaits_nccl = false;  ///< a sum has been asked for, and is not in the stream yet
  /// Copies to the host, which arrive only once the host has waited for them.
  std::multimap<std::uint64_t, std::function<void()>> arrivals;
};

struct LastUse {
  Clock written, read;
};

struct Allocation {
  std::size_t bytes = 0;
  int gpu = 0;
  std::byte* contents = nullptr;
  LastUse whole;
  std::map<std::pair<std::size_t, std::size_t>, LastUse> parts;  ///< by their first byte and end
};

/// All the process's GPUs. Hold `GPUs::Use` around every use.
class Gpus {
 public:
  class Use {
   public:
    Use();
    Gpus* operator->() const { return gpus_; }

   private:
    Gpus* gpus_;
    std::unique_lock<std::recursive_mutex> lock_;
  };

  /// The host cannot touch the address, and it is never given out again.
  void* allocate(std::size_t bytes);
  void release(void* address);
  /// Null for an address that is on no GPU.
  Allocation* find(const void* address);
  /// Where the bytes at a GPU's address are kept.
  std::byte* contents(const void* address);

  void pin(const void* address, std::size_t bytes) { pinned_[address] = bytes; }
  void unpin(const void* address) { pinned_.erase(address); }
  [[nodiscard]] bool is_pinned(const void* address) const;

  cudaStream_t create_stream();
  Stream& stream(cudaStream_t handle);
  void enqueue(cudaStream_t handle, const Operation& operation);

  /// The host has learned that all this has ended.
  void observe(const Clock& clock);
  void synchronise_all();
  void forbid_in_capture(const std::string& call) const;

  /// For the line that the process prints as it ends.
  std::map<std::string, std::uint64_t> counts;

 private:
  Gpus();
  void touch(Stream& on, const std::string& name, const Access& access);

  std::recursive_mutex mutex_;
  std::byte* next_address_;
  std::map<const void*, Allocation> allocations_;
  std::map<const void*, std::size_t> pinned_;
  std::map<const void*, Stream*> streams_;
  Clock observed_;
};

inline Gpus::Use gpus() { return {}; }

void merge(Clock& into, const Clock& from);

}  // namespace stand_in
