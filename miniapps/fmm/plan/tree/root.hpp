#pragma once

#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

/// Where a periodic root ends, in periods. Expansions are worst in a box's corners, and with these fractions
/// a crystal's sites avoid them on every level.
constexpr double periodic_end(int axis) { return (axis + 2.0) / (2 * axis + 3); }

/// Into the periodic root. It is exact for a coordinate from zero on, and else rounded as the period is.
constexpr double wrapped(double coordinate, double period, int axis) {
  const double end = periodic_end(axis) * period;
  const double inside = std::abs(coordinate) < period ? coordinate : std::fmod(coordinate, period);
  if (inside >= end) return inside - period;
  if (inside >= end - period) return inside;
  return inside + period < end ? inside + period : end - period;
}

/// Leaves only a root, for the extent and the numbers of all ranks' points.
void plant_root(Tree& tree, const Extent& extent, const std::array<Index, 2>& count, const Plan& plan);

}  // namespace roofbeam::fmm
