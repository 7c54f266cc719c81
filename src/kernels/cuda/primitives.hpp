#pragma once

#include <array>
#include <cstdint>

#include "kernels/portable.hpp"

/// All that the cluster kernels ask of the hardware. primitives.cuh defines these for a GPU, and
/// tests/emulation defines them for the host, so that both run the same kernels.
namespace kan::gpu {

constexpr int warp_size = 32;

/// Two fp16 numbers, the first in the low bits.
using HalfPair = std::uint32_t;

/// One thread's part of a tile of 16 rows by 8 columns. Lane l has columns 2 (l % 4) and the next,
/// of rows l / 4 and l / 4 + 8.
struct alignas(8) Fragment {
  HalfPair upper, lower;
};

/// The same four cells in fp32, row by row.
using Accumulator = std::array<float, 4>;

/// A barrier in shared memory that counts arrivals and bytes, and then begins its next phase.
using Barrier = std::uint64_t;

KAN_DEVICE int thread_index();
KAN_DEVICE int block_index();

/// Rounds to the nearest, and gives the largest finite number in place of an overflow.
KAN_DEVICE HalfPair pack(float first, float second);
KAN_DEVICE float unpack(HalfPair pair, int which);
KAN_DEVICE float sigmoid(float value);

/// sums[16][8] += [left right][16][16] weights[16][8], by the whole warp. Lane l gives column l / 4
/// of the weights: rows 2 (l % 4) and the next in `top`, and those eight rows down in `bottom`.
KAN_DEVICE void multiply_add(Accumulator& sums, Fragment left, Fragment right, HalfPair top,
                             HalfPair bottom);

/// Raises `largest` to the greatest of the warp's magnitudes. A NaN counts as the greatest.
KAN_DEVICE void raise_to_magnitude(std::uint32_t* largest_bits, std::uint32_t own_bits);
KAN_DEVICE std::uint32_t bits_of(float value);
KAN_DEVICE float float_of(std::uint32_t bits);

KAN_DEVICE void sync_warp();
KAN_DEVICE void sync_block();
KAN_DEVICE void sync_cluster();

/// Each of the barrier's phases needs one arrival. Other blocks may use it after `sync_cluster`.
KAN_DEVICE void start_barrier(Barrier* barrier);
/// Arrives, and makes the phase wait for so many bytes too.
KAN_DEVICE void arrive_expecting(Barrier* barrier, int bytes);
/// Whether the latest phase with this parity has ended. It may wait a little first.
KAN_DEVICE bool phase_has_ended(Barrier* barrier, int parity);
/// Stores to another block's copy of `slot`, at some later time, and then counts the bytes on that
/// block's copy of `barrier`.
KAN_DEVICE void store_in_block(int block, Fragment* slot, Fragment value, Barrier* barrier);

/// A clock that ticks about every four seconds.
KAN_DEVICE std::uint32_t slow_clock();
/// Ends the kernel with an error.
KAN_DEVICE void trap();

}  // namespace kan::gpu
