#pragma once

// A kernel source is compiled once for each instruction set (cmake/Kernels.cmake). Its code stands in
// the namespace ROOFBEAM_TARGET, between ROOFBEAM_BEGIN_TARGET and ROOFBEAM_END_TARGET, and its includes
// before them. A compiler flag would not do: the linker could then pick an AVX-512 copy of some inline
// library function for the whole program.
//
// EMULATED512 has the lanes of AVX-512 and the instructions of the baseline, so that any CPU can test
// the eight-lane code.

#if defined(ROOFBEAM_TARGET_AVX512)
#define ROOFBEAM_TARGET avx512
#define ROOFBEAM_LANES 8
#define ROOFBEAM_FEATURES "avx2,fma,avx512f"
#elif defined(ROOFBEAM_TARGET_AVX2)
#define ROOFBEAM_TARGET avx2
#define ROOFBEAM_LANES 4
#define ROOFBEAM_FEATURES "avx2,fma"
#elif defined(ROOFBEAM_TARGET_SVE512)
#define ROOFBEAM_TARGET sve512
#define ROOFBEAM_LANES 8
#define ROOFBEAM_FEATURES "+sve"
#define ROOFBEAM_SVE
#elif defined(ROOFBEAM_TARGET_SVE256)
#define ROOFBEAM_TARGET sve256
#define ROOFBEAM_LANES 4
#define ROOFBEAM_FEATURES "+sve"
#define ROOFBEAM_SVE
#elif defined(ROOFBEAM_TARGET_EMULATED512)
#define ROOFBEAM_TARGET emulated512
#define ROOFBEAM_LANES 8
#elif defined(__CUDACC__) || defined(ROOFBEAM_EMULATES_GPU)
#define ROOFBEAM_TARGET on_gpu
#else
#define ROOFBEAM_TARGET baseline
#define ROOFBEAM_LANES 2
#ifdef __aarch64__
#define ROOFBEAM_NEON
#endif
#endif

#define ROOFBEAM_QUOTED_PRAGMA(text) _Pragma(#text)
#define ROOFBEAM_PRAGMA(text) ROOFBEAM_QUOTED_PRAGMA(text)

#if !defined(ROOFBEAM_FEATURES)
#define ROOFBEAM_BEGIN_TARGET
#define ROOFBEAM_END_TARGET
#elif defined(__clang__)
#define ROOFBEAM_BEGIN_TARGET \
  ROOFBEAM_PRAGMA(clang attribute push(__attribute__((target(ROOFBEAM_FEATURES))), apply_to = function))
#define ROOFBEAM_END_TARGET ROOFBEAM_PRAGMA(clang attribute pop)
#else
#define ROOFBEAM_BEGIN_TARGET ROOFBEAM_PRAGMA(GCC push_options) ROOFBEAM_PRAGMA(GCC target ROOFBEAM_FEATURES)
#define ROOFBEAM_END_TARGET ROOFBEAM_PRAGMA(GCC pop_options)
#endif

// ROOFBEAM_INLINE_LAMBDA stands after a lambda's parameters, and ROOFBEAM_UNROLL before a loop of fixed
// length over values that must stay in registers.
#ifdef __CUDACC__
#define ROOFBEAM_INLINE __device__ __forceinline__
#define ROOFBEAM_INLINE_LAMBDA
#define ROOFBEAM_UNROLL ROOFBEAM_PRAGMA(unroll)
#elif defined(ROOFBEAM_EMULATES_GPU)
#define ROOFBEAM_INLINE inline
#define ROOFBEAM_INLINE_LAMBDA
#define ROOFBEAM_UNROLL
#else
#define ROOFBEAM_INLINE [[gnu::always_inline]] inline
#define ROOFBEAM_INLINE_LAMBDA __attribute__((always_inline))
#define ROOFBEAM_UNROLL ROOFBEAM_PRAGMA(GCC unroll 16)
#endif
