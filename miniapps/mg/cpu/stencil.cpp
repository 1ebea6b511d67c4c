#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

Stencil::Stencil(const Plan& plan, const LevelPlan& level, const FieldLayout& layout, Index bytes_of_a_value,
                 const MemorySpace& memory)
    : cells(level.shape()),
      omega(level.omega),
      variable(plan.choices().variable),
      value_bytes(bytes_of_a_value),
      couplings(couplings_of(plan, level)) {
  if (value_bytes == single_bytes) couplings = rounded_for_single(couplings);
  for (int axis = 0; axis < 3; ++axis) {
    has_walls[axis] = !level.axes[axis].periodic();
    if (variable) low_faces[axis] = GridField(layout, memory);
  }
  if (variable) diagonal = GridField(layout, memory);
  if (layout.size == 0) return;
  const auto tabulate = [&](Range cells_along_z, const auto& value_at) {
    return row_table(layout, value_bytes, cells_along_z, value_at);
  };
  owned = tabulate(layout.owned[2], [](Index /*z*/) { return 1.0; });
  if (variable) return;
  for (const int kind : kinds_of_rows(level)) {
    const auto diagonal_at = [&](Index z) {
      return diagonal_of(level, couplings, {kind >= 2, kind % 2 == 1, touches_wall(2, z)});
    };
    diagonals[kind] = tabulate(layout.stored[2], diagonal_at);
    steps[kind] = tabulate(layout.stored[2], [&](Index z) {
      const double sum = diagonal_at(z);
      return sum > 0 ? omega / sum : 0;
    });
  }
}

}  // namespace roofbeam::mg::cpu
