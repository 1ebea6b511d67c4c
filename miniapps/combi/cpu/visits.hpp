#pragma once

// The orders in which the kernels go through a grid's points along one axis.

#include <compare>

#include "miniapps/combi/cpu/kernels/kernels.hpp"
#include "miniapps/combi/plan/axis_points.hpp"

namespace roofbeam::combi::cpu {

std::vector<Visit> by_level(const AxisPoints& points);
/// Children before their parents, in an order that returns to parents soon.
std::vector<Visit> children_first(const AxisPoints& points);

/// When a slice is hierarchized. Waves follow each other, the lists of a wave go to different threads, and a
/// list goes through all grids for each of its tiles.
struct SliceTurn {
  Index wave = 0;
  Index list = 0;
  Index tile = 0;

  auto operator<=>(const SliceTurn&) const = default;
};

/// Each thread takes a stretch of the axis. The few hats across two stretches follow, level by level. A point
/// has the same turn on every grid, so no two threads add to the same surpluses.
class SliceTurns {
 public:
  /// `own` are the rank's indices, which are cut into about so many tiles.
  SliceTurns(Range own, int threads, Index tiles);

  SliceTurn of(const AxisPoints& points, const Visit& point) const;

 private:
  std::vector<Index> cuts_;
  Index tile_cells_;
};

}  // namespace roofbeam::combi::cpu
