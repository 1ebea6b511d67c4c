#pragma once

// Sums over a launch. Each block adds up its threads' values, and the host those of the blocks, so the order
// depends on the launch's shape alone.

#include <array>

#include "common/gpu/kernel.hpp"

namespace roofbeam::gpu {

constexpr Index shared_bytes_for_sums(int count, int threads) {
  return double_bytes * count * (threads / warp_lanes);
}

/// All the block's threads call it, at the kernel's end. It uses the start of the shared memory, and stores
/// result k at `partials[k * blocks + block]`. `join(k, a, b)` is the sum, or such as the greater.
template <std::size_t Count, class Join>
ROOFBEAM_INLINE void store_block_results(std::array<double, Count> values, double* partials,
                                         const Join& join) {
  const int warps = block_threads() / warp_lanes;
  double* const of_warps = shared_memory<double>();
  ROOFBEAM_UNROLL
  for (int k = 0; k < int{Count}; ++k) {
    for (int distance = warp_lanes / 2; distance > 0; distance /= 2)
      values[k] = join(k, values[k], from_lane_after(values[k], distance));
    if (lane_index() == 0) of_warps[k * warps + warp_index()] = values[k];
  }
  sync_block();
  const int k = thread_index();
  if (k >= int{Count}) return;
  double result = of_warps[Index{k} * warps];
  for (int warp = 1; warp < warps; ++warp) result = join(k, result, of_warps[k * warps + warp]);
  partials[Index{k} * block_count() + block_index()] = result;
}

template <std::size_t Count>
ROOFBEAM_INLINE void store_block_sums(const std::array<double, Count>& values, double* partials) {
  store_block_results(values, partials, [](int /*k*/, double a, double b) { return a + b; });
}

}  // namespace roofbeam::gpu
