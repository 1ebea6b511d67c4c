#include "miniapps/mg/cpu/plain_residual.hpp"

#include <cmath>

namespace roofbeam::mg::cpu {

void add_plain_residual(const LevelPlan& level, const Stencil& stencil, const step::PlainResidual& step,
                        Index x, Index y, Findings& found) {
  const FieldLayout& layout = step.u.layout;
  const double* const u = step.u.values.data();
  const auto diagonal_along = [&](int axis, Index cell) {
    const LevelAxis& along = level.axes[axis];
    const auto face = [&](Index other) {
      return along.is_beyond_wall(other) ? wall_factor(along.grid.boundary) : 1;
    };
    return stencil.couplings[axis] * (face(cell - 1) + face(cell + 1));
  };
  const double across_row = diagonal_along(0, x) + diagonal_along(1, y);
  const Index row = layout.row(x, y);
  double squares = 0;
  double magnitudes = 0;
  for (Index z = layout.owned[2].begin; z < layout.owned[2].end; ++z) {
    const Index here = row + layout.lane(z);
    const double diagonal =
        stencil.variable ? stencil.diagonal.values[here] : across_row + diagonal_along(2, z);
    double residual = step.f.values[here];
    double magnitude = std::abs(residual) + std::abs(diagonal * u[here]);
    // Beyond a wall, u is zero.
    const auto add_neighbours = [&](int axis, Index before, Index after) {
      const double* const faces = stencil.low_faces[axis].values.data();
      const double low = (stencil.variable ? faces[here] : stencil.couplings[axis]) * u[before];
      const double high = (stencil.variable ? faces[after] : stencil.couplings[axis]) * u[after];
      residual += low + high;
      magnitude += std::abs(low) + std::abs(high);
    };
    add_neighbours(0, here - layout.plane_pitch, here + layout.plane_pitch);
    add_neighbours(1, here - layout.row_pitch, here + layout.row_pitch);
    add_neighbours(2, row + layout.lane(z - 1), row + layout.lane(z + 1));
    residual -= diagonal * u[here];
    squares += residual * residual;
    magnitudes += magnitude * magnitude;
  }
  found.products += squares;
  found.magnitudes += magnitudes;
}

}  // namespace roofbeam::mg::cpu
