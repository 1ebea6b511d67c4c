#pragma once

// The words that kernels are written in. nvcc makes CUDA of them, and any other compiler their emulation.
// Blocks and grids have one dimension, and all lanes of a warp take part in each of its calls.

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "common/base/index.hpp"
#include "common/gpu/types.hpp"
#include "common/simd/target.hpp"

namespace roofbeam::gpu {

struct LaunchShape {
  Index blocks = 0;  ///< With none, nothing is launched.
  int threads = 0;
  Index shared_bytes = 0;
};

/// How long a value is worth a place in the GPU's caches.
enum class Stay : std::uint8_t {
  usual,
  constant,  ///< No kernel writes it meanwhile, so the multiprocessor's own cache may keep it.
  passing,   ///< It is not used again soon.
  shared     ///< Another block has written it, so only the cache of all multiprocessors has it right.
};

/// A thread's part of 16 rows and 8 columns. Thread 4g + t has the rows g and g + 8 of column t, and then
/// those of column t + 4.
using TileValues = std::array<double, 4>;

}  // namespace roofbeam::gpu

#ifdef __CUDACC__
#include "common/gpu/cuda_words.hpp"
#else
#include "common/gpu/emulation/words.hpp"
#endif

namespace roofbeam::gpu {

ROOFBEAM_INLINE int lane_index() { return thread_index() % warp_lanes; }
ROOFBEAM_INLINE int warp_index() { return thread_index() / warp_lanes; }
/// Among all threads of the launch.
ROOFBEAM_INLINE Index global_index() { return Index{block_index()} * block_threads() + thread_index(); }
ROOFBEAM_INLINE Index global_threads() { return Index{block_count()} * block_threads(); }

template <int Value>
using Constant = std::integral_constant<int, Value>;

}  // namespace roofbeam::gpu
