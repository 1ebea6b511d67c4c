#include "miniapps/mg/cpu/flux_balance.hpp"

namespace roofbeam::mg::cpu {

void add_inflow(const Stencil& stencil, const LevelPlan& level, std::span<const GridField* const> parts,
                const Shape& cell, CarefulSum& balance) {
  const FieldLayout& layout = parts.front()->layout;
  const Index row = layout.row(cell[0], cell[1]);
  const Index here = row + layout.lane(cell[2]);
  for (const Index side : {-1, 1}) {
    // Beyond a wall, u is zero.
    const Shape neighbours{here + side * layout.plane_pitch, here + side * layout.row_pitch,
                           row + layout.lane(cell[2] + side)};
    for (int axis = 0; axis < 3; ++axis) {
      const Index there = neighbours[axis];
      double link = stencil.couplings[axis];
      if (stencil.variable) {
        link = stencil.low_faces[axis].values[side < 0 ? here : there];
      } else if (level.axes[axis].is_beyond_wall(cell[axis] + side)) {
        link *= wall_factor(level.axes[axis].grid.boundary);
      }
      for (const GridField* u : parts) balance.add(link * (u->values[there] - u->values[here]));
    }
  }
}

}  // namespace roofbeam::mg::cpu
