#include "miniapps/mg/cpu/plain_residual.hpp"

#include <cmath>

namespace roofbeam::mg::cpu {

CellResidual plain_residual(const LevelPlan& level, const Stencil& stencil, const GridField& u, double f,
                            const Shape& cell) {
  double diagonal = 0;
  CellResidual sum{f, std::abs(f)};
  for (int axis = 0; axis < 3; ++axis) {
    const poisson::Axis& grid = level.axes[axis].grid;
    for (const Index side : {-1, 1}) {
      const Shape neighbour = next_to(cell, axis, side);
      const double coupling = stencil.variable ? stencil.low_faces[axis].at(side < 0 ? cell : neighbour)
                                               : stencil.couplings[axis];
      if (level.axes[axis].is_beyond_wall(neighbour[axis])) {
        diagonal += wall_factor(grid.boundary) * coupling;
        continue;
      }
      diagonal += coupling;
      sum.value += coupling * u.at(neighbour);
      sum.magnitude += coupling * std::abs(u.at(neighbour));
    }
  }
  const double centre = (stencil.variable ? stencil.diagonal.at(cell) : diagonal) * u.at(cell);
  return {sum.value - centre, sum.magnitude + std::abs(centre)};
}

}  // namespace roofbeam::mg::cpu
