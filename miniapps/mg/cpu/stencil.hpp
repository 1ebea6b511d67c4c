#pragma once

#include "miniapps/mg/backend.hpp"
#include "miniapps/mg/plan/couplings.hpp"

namespace roofbeam::mg::cpu {

/// Floats or doubles with the shape of a row: `value_at(z)` for these cells, and zero elsewhere.
template <class ValueAt>
Array row_table(const FieldLayout& layout, Index value_bytes, Range cells, const ValueAt& value_at) {
  Array table = array_of(layout.row_pitch, value_bytes);
  with_value_type(value_bytes, [&]<class Real>(Real /*zero*/) {
    for (Index z = cells.begin; z < cells.end && layout.size > 0; ++z)
      values_of<Real>(table)[layout.lane(z)] = static_cast<Real>(value_at(z));
  });
  return table;
}

/// The operator of one level, as the kernels read it.
struct Stencil : Conductances {
  Stencil(const Plan& plan, const LevelPlan& level, const FieldLayout& layout, Index bytes_of_a_value,
          const MemorySpace& memory);

  /// Rows differ in their diagonal only by whether they touch a wall in x, and in y.
  int kind_of_row(Index x, Index y) const {
    return (touches_wall(0, x) ? 2 : 0) + (touches_wall(1, y) ? 1 : 0);
  }
  bool touches_wall(int axis, Index cell) const {
    return has_walls[axis] && (cell == 0 || cell == cells[axis] - 1);
  }

  Shape cells;
  std::array<bool, 3> has_walls{};
  double omega;
  bool variable;
  Index value_bytes;  ///< Of the tables, and of the fields that it serves.

  /// Tables with the shape of a row. They are zero beyond the stored cells, which keeps those places zero.
  using RowTable = Array;
  RowTable owned;  ///< 1 on the rank's own cells.

  std::array<double, 3> couplings;

  // With a constant coefficient:
  std::array<RowTable, 4> diagonals;
  std::array<RowTable, 4> steps;  ///< omega / diagonal.
};

}  // namespace roofbeam::mg::cpu
