#pragma once

// How many ranks go along each axis, and which cells each gets.

#include <vector>

#include "common/parallel/box.hpp"

namespace roofbeam::mg {

/// Thinner than this, a rank's block is mostly halo, and ranks merge until it is twice as thick.
inline constexpr Index thinnest_block = 8;

/// How many of the ranks that have cells along an axis keep some on a coarse level.
constexpr Index ranks_after_merging(Index cells, Index ranks) {
  return cells < thinnest_block * ranks ? std::max<Index>(1, cells / (2 * thinnest_block)) : ranks;
}

struct LevelShapes {
  std::vector<Shape> cells;  ///< The finest first.
  std::array<bool, 3> periodic{};
};

/// It has fewer than `ranks` where no grid of all is nearly as good, as for a large prime.
Shape choose_grid(const LevelShapes& levels, Index ranks);

/// Gives the cells to `parts` of the positions, evenly spaced, so that they stay spread over the nodes.
std::vector<Range> distribute(Index cells, Index positions, Index parts);

}  // namespace roofbeam::mg
