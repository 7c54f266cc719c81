// primitives.hpp on a GPU. Only code for compute capability 9.0 or later may call these.
#pragma once

#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <cuda/ptx>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define KAN_HAS_CLUSTERS
#else
// For the host and for older GPUs the primitives stay undefined, and no kernel calls them.
#pragma nv_diag_suppress 821
#endif

#include "kernels/cuda/primitives.hpp"

#ifdef KAN_HAS_CLUSTERS

namespace kan::gpu {

namespace ptx = cuda::ptx;

KAN_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
KAN_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }

// cuda::ptx has neither this conversion nor mma.
KAN_DEVICE HalfPair pack(float first, float second) {
  HalfPair pair = 0;
  asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

KAN_DEVICE float unpack(HalfPair pair, int which) {
  return __half2float(__ushort_as_half(static_cast<std::uint16_t>(pair >> (16 * which))));
}

KAN_DEVICE float sigmoid(float value) { return __fdividef(1, 1 + __expf(-value)); }

KAN_DEVICE void multiply_add(Accumulator& sums, Fragment left, Fragment right, HalfPair top,
                             HalfPair bottom) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.upper), "r"(left.lower), "r"(right.upper), "r"(right.lower), "r"(top),
        "r"(bottom));
}

KAN_DEVICE void raise_to_magnitude(std::uint32_t* largest_bits, std::uint32_t own_bits) {
  const std::uint32_t of_warp = __reduce_max_sync(~0U, own_bits);
  if (thread_index() % warp_size == 0) atomicMax(largest_bits, of_warp);
}

KAN_DEVICE std::uint32_t bits_of(float value) { return __float_as_uint(value); }
KAN_DEVICE float float_of(std::uint32_t bits) { return __uint_as_float(bits); }

KAN_DEVICE void sync_warp() { __syncwarp(); }
KAN_DEVICE void sync_block() { __syncthreads(); }
KAN_DEVICE void sync_cluster() { cooperative_groups::cluster_group::sync(); }

KAN_DEVICE void start_barrier(Barrier* barrier) {
  ptx::mbarrier_init(barrier, 1);
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
}

KAN_DEVICE void arrive_expecting(Barrier* barrier, int bytes) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier,
                                 static_cast<std::uint32_t>(bytes));
}

KAN_DEVICE bool phase_has_ended(Barrier* barrier, int parity) {
  return ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier,
                                       static_cast<std::uint32_t>(parity));
}

KAN_DEVICE void store_in_block(int block, Fragment* slot, Fragment value, Barrier* barrier) {
  using Cluster = cooperative_groups::cluster_group;
  const HalfPair both[2] = {value.upper, value.lower};
  ptx::st_async(Cluster::map_shared_rank(&slot->upper, block), both,
                Cluster::map_shared_rank(barrier, block));
}

KAN_DEVICE std::uint32_t slow_clock() { return ptx::get_sreg_globaltimer_hi(); }
KAN_DEVICE void trap() { __trap(); }

}  // namespace kan::gpu

#endif
