#pragma once

// The rules for the root and the leaves.

#include <array>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// The tree is sorted in passes of up to this many levels.
inline constexpr int levels_in_a_pass = 3;

/// A root box of 2^depth leaves along each axis, of which the points fill `cells` along their longest.
struct LeafGrid {
  Index cells = 1;
  int depth = 0;

  /// Points fill the middle, so that the first cuts between ranks are planes.
  Index first_of(Index filled) const { return ((Index{1} << depth) - filled) / 2; }
};

/// A leaf that holds more than `leaf_size` points is split. Evenly spread points are given this many.
double typical_occupancy(Index leaf_size);

/// The grid on which evenly spread points would fill each leaf with the typical number. A root that just
/// held the points would offer that number only within a factor of eight.
LeafGrid leaf_grid(const std::array<double, 3>& extents, double points, Index leaf_size);

}  // namespace roofbeam::fmm
