#include "emulation/emulator.hpp"

#include <c10/util/Half.h>
#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <csetjmp>
#include <deque>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "kernels/cuda/primitives.hpp"

namespace kan::test {
namespace {

using gpu::warp_size;

struct Meeting {
  int waiting = 0;
  int number = 0;
};

/// The matrices of a tensor core's multiplication, which the lanes fill and read by parts.
struct Warp {
  Meeting meeting;
  std::array<std::array<float, 16>, 16> rows{};
  std::array<std::array<float, 8>, 16> weights{}, product{};
};

struct Store {
  gpu::Fragment* slot;
  gpu::Fragment value;
  gpu::Barrier* barrier;
};

struct Block {
  int index = 0;
  int running = 0;
  Meeting meeting;
  std::vector<Warp> warps;
  std::vector<std::byte> shared;
  std::vector<Store> on_their_way;
};

struct BarrierState {
  static constexpr std::uint8_t started_mark = 0x5a;
  std::int32_t bytes;
  std::int16_t arrivals;
  std::uint8_t parity;
  std::uint8_t mark;
};

struct Fibre {
  // An odd size keeps the stacks from sharing the same lines of the cache.
  std::vector<std::byte> stack = std::vector<std::byte>((64 << 10) + 320);
  std::jmp_buf place{};
  Block* block = nullptr;
  int thread = 0;
  bool running = false;
};

// Fibres switch with _longjmp, since swapcontext makes a system call each time.
// NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
class Machine {
 public:
  void run(const Grid& grid, const std::function<void(void*)>& kernel) {
    kernel_ = &kernel;
    if (grid.blocks % grid.cluster_blocks != 0) throw std::runtime_error("a cluster is not whole");
    for (int first = 0; first < grid.blocks; first += grid.cluster_blocks) {
      place_cluster(grid, first);
      run_cluster();
    }
  }

  [[nodiscard]] Fibre& self() const { return *self_; }
  [[nodiscard]] Warp& warp() const { return self_->block->warps[self_->thread / warp_size]; }

  [[gnu::noinline]] void yield() {
    if (_setjmp(self_->place) == 0) _longjmp(scheduler_, 1);
  }

  /// An exception cannot leave a fibre, so the scheduler throws it.
  [[noreturn]] void fail(const char* what) {
    failure_ = what;
    _longjmp(scheduler_, 1);
  }

  /// The last to come does `work` for all.
  template <typename Work>
  void meet(Meeting& meeting, std::size_t count, const Work& work) {
    const int number = meeting.number;
    if (std::cmp_equal(++meeting.waiting, count)) {
      work();
      meeting = {0, number + 1};
      ++progress_;
    }
    while (meeting.number == number) yield();
  }

  void sync_cluster() {
    meet(cluster_meeting_, blocks_.size() * self_->block->warps.size() * warp_size, [] {});
  }

  /// Changes a barrier's counts, and ends its phase if nothing is missing.
  const char* count(gpu::Barrier* barrier, int arrivals, int bytes) {
    auto state = std::bit_cast<BarrierState>(*barrier);
    if (state.mark != BarrierState::started_mark) return "a barrier is used before it is started";
    state.arrivals = static_cast<std::int16_t>(state.arrivals + arrivals);
    state.bytes += bytes;
    if (state.arrivals < 0) return "a barrier's phase has too many arrivals";
    if (state.arrivals == 0 && state.bytes == 0) {
      state.arrivals = 1;
      state.parity ^= 1;
    }
    *barrier = std::bit_cast<gpu::Barrier>(state);
    ++progress_;
    return nullptr;
  }

  void send(int block, const Store& local) {
    if (std::exchange(loses_next_store, false)) return;
    Block& target = blocks_.at(block);
    const auto there = [&]<typename Value>(Value* here) {
      const auto offset = reinterpret_cast<std::byte*>(here) - self_->block->shared.data();
      return reinterpret_cast<Value*>(&target.shared.at(offset));
    };
    target.on_their_way.push_back({there(local.slot), local.value, there(local.barrier)});
    ++progress_;
  }

  /// It ticks only while nothing else can happen.
  std::uint32_t clock = 0;
  bool loses_next_store = false;

 private:
  static void fibre_main();

  void add_fibre() {
    Fibre& fibre = fibres_.emplace_back();
    self_ = &fibre;
    ucontext_t context{};
    getcontext(&context);
    context.uc_stack.ss_sp = fibre.stack.data();
    context.uc_stack.ss_size = fibre.stack.size();
    makecontext(&context, fibre_main, 0);
    if (_setjmp(scheduler_) == 0) setcontext(&context);
  }

  void place_cluster(const Grid& grid, int first) {
    blocks_.assign(grid.cluster_blocks, {});
    cluster_meeting_ = {};
    std::size_t next = 0;
    for (Block& block : blocks_) {
      block.index = first++;
      block.running = grid.threads;
      block.warps.resize(grid.threads / warp_size);
      block.shared.assign(grid.shared_bytes, std::byte{0xff});
      for (int thread = 0; thread < grid.threads; ++thread, ++next) {
        if (next == fibres_.size()) add_fibre();
        fibres_[next].block = &block;
        fibres_[next].thread = thread;
        fibres_[next].running = true;
      }
    }
  }

  [[noreturn]] void give_up(const char* what) {
    fibres_.clear();  // They stand in the middle of the kernel.
    failure_ = nullptr;
    throw std::runtime_error(what);
  }

  [[gnu::noinline]] void resume(Fibre& fibre) {
    self_ = &fibre;
    if (_setjmp(scheduler_) == 0) _longjmp(self_->place, 1);
    if (failure_ != nullptr) give_up(failure_);
  }

  void run_until_blocked(std::size_t warp) {
    const std::size_t rotation = random_.below(warp_size);
    for (std::uint64_t before = progress_ - 1; std::exchange(before, progress_) != progress_;) {
      for (std::size_t lane = 0; lane < warp_size; ++lane) {
        Fibre& fibre = fibres_[warp * warp_size + (lane + rotation) % warp_size];
        if (fibre.running) resume(fibre);
      }
    }
  }

  /// The latest stores arrive first.
  void deliver(Block& block, std::size_t leave) {
    for (auto& stores = block.on_their_way; stores.size() > leave; stores.pop_back()) {
      if (block.running == 0) give_up("a store goes to a block that has ended");
      *stores.back().slot = stores.back().value;
      if (const char* fault = count(stores.back().barrier, 0, -int{sizeof(gpu::Fragment)}))
        give_up(fault);
    }
  }

  void run_cluster() {
    const std::size_t warps = blocks_[0].warps.size();
    const std::uint32_t started = clock;
    // In each sweep one block may stand still, so that the others run as far ahead as they can.
    while (std::ranges::any_of(blocks_, &Block::running)) {
      const std::uint64_t before = progress_;
      const std::size_t slow = random_.below(blocks_.size() + 1);
      for (const std::size_t warp : random_.permutation(blocks_.size() * warps)) {
        if (warp / warps == slow) continue;
        Block& block = blocks_[warp / warps];
        deliver(block, random_.below(block.on_their_way.size() + 1));
        run_until_blocked(warp);
      }
      if (slow < blocks_.size()) continue;
      for (Block& block : blocks_) deliver(block, 0);
      if (progress_ == before && ++clock - started > 100) give_up("the kernel hangs");
    }
    for (Block& block : blocks_) deliver(block, 0);
  }

  const std::function<void(void*)>* kernel_ = nullptr;
  std::deque<Fibre> fibres_;
  std::vector<Block> blocks_;
  Meeting cluster_meeting_;
  Fibre* self_ = nullptr;
  std::jmp_buf scheduler_{};
  const char* failure_ = nullptr;
  std::uint64_t progress_ = 0;
  Random random_{Key()};
};
// NOLINTEND(modernize-avoid-setjmp-longjmp)

Machine machine;

void Machine::fibre_main() {
  for (;;) {
    machine.yield();
    Fibre& fibre = machine.self();
    (*machine.kernel_)(fibre.block->shared.data());
    fibre.running = false;
    --fibre.block->running;
    ++machine.progress_;
  }
}

}  // namespace

void emulate(const Grid& grid, const std::function<void(void* shared)>& kernel) {
  machine.run(grid, kernel);
}

void lose_next_store() { machine.loses_next_store = true; }

}  // namespace kan::test

namespace kan::gpu {

using test::machine;

int thread_index() { return machine.self().thread; }
int block_index() { return machine.self().block->index; }

HalfPair pack(float first, float second) {
  const auto bits = [](float value) {
    return HalfPair{c10::Half(std::clamp(value, -65504.0F, 65504.0F)).x};
  };
  return bits(first) | bits(second) << 16;
}

float unpack(HalfPair pair, int which) {
  return c10::Half(static_cast<std::uint16_t>(pair >> (16 * which)), c10::Half::from_bits());
}

float sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

// The layouts are those of mma.m16n8k16 in the PTX manual.
void multiply_add(Accumulator& sums, Fragment left, Fragment right, HalfPair top, HalfPair bottom) {
  test::Warp& warp = machine.warp();
  const int group = thread_index() % warp_size / 4;
  const int pair = thread_index() % 4 * 2;
  for (int j = 0; j < 2; ++j) {
    warp.rows[group][pair + j] = unpack(left.upper, j);
    warp.rows[group + 8][pair + j] = unpack(left.lower, j);
    warp.rows[group][pair + j + 8] = unpack(right.upper, j);
    warp.rows[group + 8][pair + j + 8] = unpack(right.lower, j);
    warp.weights[pair + j][group] = unpack(top, j);
    warp.weights[pair + j + 8][group] = unpack(bottom, j);
  }
  machine.meet(warp.meeting, warp_size, [&] {
    for (int row = 0; row < 16; ++row) {
      std::array<float, 8> line{};
      for (int k = 0; k < 16; ++k) {
        for (int i = 0; i < 8; ++i) line[i] += warp.rows[row][k] * warp.weights[k][i];
      }
      warp.product[row] = line;
    }
  });
  for (int cell = 0; cell < 4; ++cell)
    sums[cell] += warp.product[group + cell / 2 * 8][pair + cell % 2];
}

void raise_to_magnitude(std::uint32_t* largest_bits, std::uint32_t own_bits) {
  sync_warp();
  *largest_bits = std::max(*largest_bits, own_bits);
}

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
float float_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

void sync_warp() {
  machine.meet(machine.warp().meeting, warp_size, [] {});
}

void sync_block() {
  test::Block& block = *machine.self().block;
  machine.meet(block.meeting, block.warps.size() * warp_size, [] {});
}

void sync_cluster() { machine.sync_cluster(); }

void start_barrier(Barrier* barrier) {
  *barrier = std::bit_cast<Barrier>(test::BarrierState{0, 1, 0, test::BarrierState::started_mark});
}

void arrive_expecting(Barrier* barrier, int bytes) {
  if (const char* fault = machine.count(barrier, -1, bytes)) machine.fail(fault);
}

bool phase_has_ended(Barrier* barrier, int parity) {
  const auto ended = [&] {
    return std::cmp_not_equal(std::bit_cast<test::BarrierState>(*barrier).parity, parity);
  };
  if (!ended()) machine.yield();
  return ended();
}

void store_in_block(int block, Fragment* slot, Fragment value, Barrier* barrier) {
  machine.send(block, {slot, value, barrier});
}

std::uint32_t slow_clock() { return machine.clock; }
void trap() { machine.fail("the kernel trapped"); }

}  // namespace kan::gpu
