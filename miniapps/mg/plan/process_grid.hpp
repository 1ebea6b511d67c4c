#pragma once

// How many ranks go along each axis, and which cells each gets.

#include <vector>

#include "common/parallel/box.hpp"

namespace roofbeam::mg {

/// It has fewer than `ranks` where no grid of all is nearly as good, as for a large prime.
Shape choose_grid(const Shape& cells, Index ranks);

/// Gives the cells to `parts` of the positions, evenly spaced, so that they stay spread over the nodes.
std::vector<Range> distribute(Index cells, Index positions, Index parts);

}  // namespace roofbeam::mg
