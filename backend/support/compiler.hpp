#pragma once

// Marks code that the host and the GPU share.
#ifdef __CUDACC__
#define CISTERN_SHARED __host__ __device__ __forceinline__
#else
#define CISTERN_SHARED __attribute__((always_inline)) inline
#endif
