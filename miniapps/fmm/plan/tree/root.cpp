#include "miniapps/fmm/plan/tree/root.hpp"

#include <algorithm>

#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm {
namespace {

Centre periodic_centre(double period) {
  Centre centre;
  for (int axis = 0; axis < 3; ++axis) centre.high[axis] = periodic_end(axis) * period - period / 2;
  return centre;
}

/// The points lie in the middle of the leaves that they fill.
void plant_free_root(Tree& tree, const Extent& extent, const std::array<Index, 2>& count, Index leaf_size) {
  Position extents{};
  for (int axis = 0; axis < 3; ++axis) extents[axis] = std::max(0.0, extent.high[axis] - extent.low[axis]);
  const LeafGrid grid = leaf_grid(extents, real(std::ranges::max(count)), leaf_size);
  const double longest = std::ranges::max(extents);
  const double cell = longest > 0 ? longest * (1 + 1e-6) / static_cast<double>(grid.cells) : 1;
  const double side = std::ldexp(cell, grid.depth);
  Centre centre;
  Box cells{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index filled = static_cast<Index>(extents[axis] / cell) + 1;
    cells[axis] = {grid.first_of(filled), grid.first_of(filled) + filled};
    centre.high[axis] = extent.low[axis];
    move_along(centre, axis,
               (extents[axis] - static_cast<double>(filled + 2 * grid.first_of(filled)) * cell) / 2);
    move_along(centre, axis, side / 2);
  }
  tree.plant(centre, side, count, false);
  tree.filled = {grid.depth, cells};
}

}  // namespace

void plant_root(Tree& tree, const Extent& extent, const std::array<Index, 2>& count, const Plan& plan) {
  if (plan.period) {
    tree.plant(periodic_centre(*plan.period), *plan.period, count, true);
  } else {
    plant_free_root(tree, extent, count, plan.leaf_size);
  }
  tree.last_level = plan.is_direct ? std::optional(1) : std::nullopt;
}

}  // namespace roofbeam::fmm
