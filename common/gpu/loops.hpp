#pragma once

// Plain loops as kernels. A body is a lambda that starts with `[=] ROOFBEAM_ON_GPU`. It must not use `this`,
// and nvcc wants it inside a named function that is not private and states its return type.

#include <vector>

#include "common/gpu/sums.hpp"
#include "common/gpu/table.hpp"

namespace roofbeam::gpu {

inline constexpr int loop_threads = 128;

template <class Body>
ROOFBEAM_KERNEL(loop_threads, 1)
run_loop(Index count, ROOFBEAM_IN_PLACE Body body) {
  for (Index i = global_index(); i < count; i += global_threads()) body(i);
}

/// Queues `body(i)` for each.
template <class Body>
void for_each(Index count, const Body& body) {
  launch(run_loop<Body>, {std::min(ceil_div(count, loop_threads), most_loop_blocks), loop_threads}, count,
         body);
}

enum class Joining : std::uint8_t { sum, greatest };

constexpr double joined(Joining how, double a, double b) {
  return how == Joining::sum ? a + b : std::max(a, b);
}

template <std::size_t Count, class Body>
ROOFBEAM_KERNEL(loop_threads, 1)
run_reduction(Index count, Joining how, ROOFBEAM_IN_PLACE Body body, double* partials) {
  std::array<double, Count> mine{};
  for (double& value : mine) value = how == Joining::sum ? 0 : -HUGE_VAL;
  for (Index i = global_index(); i < count; i += global_threads()) {
    const std::array<double, Count> values = body(i);
    ROOFBEAM_UNROLL
    for (std::size_t k = 0; k < Count; ++k) mine[k] = joined(how, mine[k], values[k]);
  }
  store_block_results(mine, partials, [how](int /*k*/, double a, double b) { return joined(how, a, b); });
}

/// Joins the values that `body(i)` returns, and waits for that.
template <std::size_t Count, class Body>
std::array<double, Count> reduce(Index count, Joining how, Room<double>& room, const Body& body) {
  const Index blocks =
      std::clamp<Index>(ceil_div(count, loop_threads), 1, std::min<Index>(1024, most_loop_blocks));
  launch(run_reduction<Count, Body>, {blocks, loop_threads, shared_bytes_for_sums(Count, loop_threads)},
         count, how, body, room.hold(blocks * Index{Count}));
  const std::vector<double> partials = fetch(room.data(), blocks * Index{Count});
  std::array<double, Count> all{};
  for (Index k = 0; k < Index{Count}; ++k) {
    all[k] = partials[k * blocks];
    for (Index block = 1; block < blocks; ++block) all[k] = joined(how, all[k], partials[k * blocks + block]);
  }
  return all;
}

/// Which of the runs that start at these ascending places holds this one.
ROOFBEAM_INLINE Index run_holding(const Index* starts, Index runs, Index place) {
  Index low = 0;
  while (runs - low > 1) {
    const Index middle = (low + runs) / 2;
    (starts[middle] <= place ? low : runs) = middle;
  }
  return low;
}

}  // namespace roofbeam::gpu
