#pragma once

// How the transforms divide a grid. Threads share its slices along the last axes in memory. A slice consists
// of rows, and a row of runs, whose values are all treated alike.

#include <span>

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

/// How many of the last axes may be cut into slices. The first refined axis is left to the rows.
inline std::size_t axes_to_cut(const Scheme& scheme) {
  const auto is_refined = [](const AxisLevels& axis) { return axis.finest > axis.coarsest; };
  return std::max<Index>(0, std::ranges::count_if(scheme.axes(), is_refined) - 1);
}

/// With one refined axis, each grid is a single row.
inline bool has_slices(const Scheme& scheme) { return axes_to_cut(scheme) > 0; }

/// What a rank holds of a grid along an axis.
struct HeldAxis {
  Index points = 0;
  bool has_parents = false;
};

/// Of the axes of a slice, in the order of memory, those along which a row goes. The ones before make a run.
/// A short row takes in further axes, since beginning it would cost more than its points.
inline Range row_axes(std::span<const HeldAxis> axes) {
  constexpr Index long_enough_alone = 32;
  constexpr Index enough_values = 256;
  constexpr Index most_runs = 4096;
  Index first = 0;
  Index run = 1;
  while (first < std::ssize(axes) && !axes[first].has_parents) run *= axes[first++].points;
  if (first == std::ssize(axes)) return {first, first};
  Index end = first + 1;
  Index runs = axes[first].points;
  if (run == 1 && runs >= long_enough_alone) return {first, end};
  while (end < std::ssize(axes) && runs * run < enough_values && runs * axes[end].points <= most_runs)
    runs *= axes[end++].points;
  return {first, end};
}

}  // namespace roofbeam::combi
