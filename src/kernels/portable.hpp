#pragma once

// KAN_HOST_DEVICE marks arithmetic that a program runs on both the host and the GPU. KAN_DEVICE
// marks code for the GPU alone, which the tests also compile for their emulator.
#ifdef __CUDACC__
#define KAN_HOST_DEVICE __host__ __device__
#define KAN_DEVICE __device__ __forceinline__
#define KAN_UNROLL _Pragma("unroll")
#else
#define KAN_HOST_DEVICE
#define KAN_DEVICE
#define KAN_UNROLL
#endif
