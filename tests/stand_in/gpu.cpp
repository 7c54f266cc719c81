#include "stand_in/gpu.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace stand_in {
namespace {

/// The entry of `ranges` that starts at or before `address`.
template <typename Map>
auto at_or_before(Map& ranges, const void* address) {
  const auto after = ranges.upper_bound(address);
  return after == ranges.begin() ? ranges.end() : std::prev(after);
}

std::size_t offset_of(const void* address, const void* start) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
}

bool has_seen(const Clock& clock, const Clock& events) {
  return std::ranges::all_of(events, [&](const auto& event) {
    const auto known = clock.find(event.first);
    return known != clock.end() && known->second >= event.second;
  });
}

[[gnu::destructor]] void report() {
  std::string line;
  const auto use = gpus();
  for (const auto& [name, count] : use->counts) line += " " + name + "=" + std::to_string(count);
  if (!line.empty()) std::fprintf(stderr, "stand-in saw:%s\n", line.c_str());
}

}  // namespace

void fault(const std::string& what) {
  std::fprintf(stderr, "stand-in fault: %s\n", what.c_str());
  std::abort();
}

int gpu_count() {
  const char* count = std::getenv("KAN_STAND_IN_GPUS");
  return count == nullptr ? 1 : std::stoi(count);
}

int& current_gpu() {
  thread_local int gpu = 0;
  return gpu;
}

void merge(Clock& into, const Clock& from) {
  for (const auto& [stream, count] : from) into[stream] = std::max(into[stream], count);
}

Gpus::Use::Use() {
  // Never destroyed, since libraries still call as the process ends.
  static auto* const only = new Gpus;
  gpus_ = only;
  lock_ = std::unique_lock(only->mutex_);
}

Gpus::Gpus()
    : next_address_(
          static_cast<std::byte*>(mmap(nullptr, std::size_t{1} << 42, PROT_NONE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {}

void* Gpus::allocate(std::size_t bytes) {
  constexpr std::size_t alignment = 512;
  ++counts["allocations"];
  void* const address = next_address_;
  next_address_ += (bytes / alignment + 2) * alignment;
  allocations_[address] = {bytes, current_gpu(),
                           static_cast<std::byte*>(std::calloc(bytes + 1, 1))};
  return address;
}

void Gpus::release(void* address) {
  if (address == nullptr) return;
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) fault("memory is freed that is not allocated");
  std::free(found->second.contents);
  allocations_.erase(found);
}

Allocation* Gpus::find(const void* address) {
  const auto found = at_or_before(allocations_, address);
  if (found == allocations_.end() || offset_of(address, found->first) > found->second.bytes)
    return nullptr;
  return &found->second;
}

std::byte* Gpus::contents(const void* address) {
  const auto found = at_or_before(allocations_, address);
  return found->second.contents + offset_of(address, found->first);
}

bool Gpus::is_pinned(const void* address) const {
  const auto found = at_or_before(pinned_, address);
  return found != pinned_.end() && offset_of(address, found->first) < found->second;
}

cudaStream_t Gpus::create_stream() {
  auto* const created = new Stream{.gpu = current_gpu()};
  streams_[created] = created;
  return reinterpret_cast<cudaStream_t>(created);
}

Stream& Gpus::stream(cudaStream_t handle) {
  const auto found = streams_.find(handle);
  if (found == streams_.end()) fault("the default stream is used, which does not wait for ours");
  return *found->second;
}

void Gpus::enqueue(cudaStream_t handle, const Operation& operation) {
  Stream& on = stream(handle);
  if (on.gpu != current_gpu()) fault(operation.name + " goes to a stream of another GPU");
  if (on.awaits_nccl) fault(operation.name + " overtakes a sum that NCCL has not queued yet");
  if (on.capture != nullptr) {
    if (on.capturer != std::this_thread::get_id())
      fault(operation.name + " falls into another thread's capture");
    on.capture->operations.push_back(operation);
    return;
  }
  ++counts["operations"];
  merge(on.clock, observed_);
  ++on.clock[&on];
  for (const Access& access : operation.accesses) touch(on, operation.name, access);
}

void Gpus::touch(Stream& on, const std::string& name, const Access& access) {
  if (access.bytes == 0) return;
  Allocation* const memory = find(access.start);
  if (memory == nullptr) fault(name + " is given a pointer to the host or to freed memory");
  if (memory->gpu != on.gpu) fault(name + " is given another GPU's memory");
  const std::size_t first = offset_of(contents(access.start), memory->contents);
  const std::size_t end = first + access.bytes;
  if (end > memory->bytes) fault(name + " runs past the end of its memory");
  const auto is_unordered = [&](const LastUse& last) {
    return !has_seen(on.clock, last.written) || (access.writes && !has_seen(on.clock, last.read));
  };
  const auto races = [&](const auto& part) {
    return part.first.first < end && first < part.first.second && is_unordered(part.second);
  };
  if (is_unordered(memory->whole) && std::ranges::any_of(memory->parts, races))
    fault(name + " races with another stream");
  for (LastUse* const last : {&memory->whole, &memory->parts[{first, end}]})
    (access.writes ? last->written : last->read)[&on] = on.clock[&on];
}

void Gpus::observe(const Clock& clock) {
  merge(observed_, clock);
  for (const auto& [stream, count] : clock) {
    auto& arrivals = streams_.at(stream)->arrivals;
    const auto later = arrivals.upper_bound(count);
    std::for_each(arrivals.begin(), later, [](const auto& arrival) { arrival.second(); });
    arrivals.erase(arrivals.begin(), later);
  }
}

void Gpus::synchronise_all() {
  for (const auto& [handle, one] : streams_) {
    if (one->capture != nullptr) fault("the GPU is synchronised during a capture");
    if (one->gpu == current_gpu()) observe(one->clock);
  }
}

void Gpus::forbid_in_capture(const std::string& call) const {
  for (const auto& [handle, one] : streams_) {
    if (one->capture != nullptr && one->capturer == std::this_thread::get_id())
      fault(call + " is called during a capture");
  }
}

}  // namespace stand_in
