#pragma once

// How a rank's work is cut up for its threads, and how many of them a task wakes. Only the latter depends on
// their number.

#include "common/base/thread_bound.hpp"

namespace roofbeam::mg::aggregates {

/// Each gets a few microseconds of work, which is about what it costs to call it.
constexpr int team_for_values(Index values, int threads) {
  return threads_worth_waking(values, 4096, threads);
}
constexpr int team_for_slots(Index slots, int threads) { return team_for_values(2 * slots, threads); }

/// Apart from its sweeps, a graph is shared out in parts of so many slots.
inline constexpr Index slots_in_part = 512;

/// The least that a thread coarsens by itself. Smaller blocks give worse aggregates.
inline constexpr Index nodes_in_block = 32'000;

inline constexpr Index fewest_nodes_in_window = 2000;
/// A piece of a graph is cut into windows of at least so many nodes. Smaller ones have more padding, which
/// only a graph that is small beside the rank's grid can afford.
constexpr Index nodes_in_window(Index nodes, Index cells) {
  return (100 * nodes < cells ? 1 : 2) * fewest_nodes_in_window;
}

}  // namespace roofbeam::mg::aggregates
