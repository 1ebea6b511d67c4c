#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

Stencil::Stencil(const Plan& plan, const LevelPlan& level, const FieldLayout& layout,
                 const MemorySpace& memory)
    : cells(level.shape()),
      omega(level.omega),
      variable(plan.choices().variable),
      owned(layout.row_pitch),
      couplings(couplings_of(plan, level)) {
  for (int axis = 0; axis < 3; ++axis) {
    has_walls[axis] = !level.axes[axis].periodic();
    if (variable) low_faces[axis] = GridField(layout, memory);
  }
  if (variable) diagonal = GridField(layout, memory);
  if (layout.size == 0) return;
  for (Index z = layout.owned[2].begin; z < layout.owned[2].end; ++z) owned[layout.lane(z)] = 1;
  if (variable) return;
  for (const int kind : kinds_of_rows(level)) {
    diagonals[kind] = RowTable(layout.row_pitch);
    steps[kind] = RowTable(layout.row_pitch);
    for (Index z = layout.stored[2].begin; z < layout.stored[2].end; ++z) {
      const double sum = diagonal_of(level, couplings, {kind >= 2, kind % 2 == 1, touches_wall(2, z)});
      diagonals[kind][layout.lane(z)] = sum;
      steps[kind][layout.lane(z)] = sum > 0 ? omega / sum : 0;
    }
  }
}

}  // namespace roofbeam::mg::cpu
