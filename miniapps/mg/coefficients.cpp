#include "miniapps/mg/coefficients.hpp"

namespace roofbeam::mg {
namespace {

/// In units of the level's coupling along that axis.
double face_of(const Level& level, const Shape& cell, int axis, Index side) {
  const poisson::Axis& grid = level.plan.axes[axis].grid;
  Shape neighbour = cell;
  neighbour[axis] += side;
  const double k = level.u.at(cell);
  if (grid.boundary != poisson::Boundary::periodic &&
      (neighbour[axis] < 0 || neighbour[axis] == grid.cells)) {
    return wall_factor(grid.boundary) * k;
  }
  return 2 / (1 / k + 1 / level.u.at(neighbour));
}

}  // namespace

void spread_coefficients(std::span<const std::unique_ptr<Level>> levels) {
  Level& finest = *levels.front();
  finest.fill_ghosts(finest.u);
  // One side of one axis at a time goes down through the levels' f.
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index side : {-1, 1}) {
      std::array<Sampling, 3> sampling{};
      sampling[axis] = side < 0 ? Sampling::low_face : Sampling::high_face;
      for_each_cell(finest.layout.owned,
                    [&](const Shape& cell) { finest.f.at(cell) = face_of(finest, cell, axis, side); });
      for (std::size_t index = 0; index < levels.size(); ++index) {
        Level& level = *levels[index];
        for_each_cell(level.layout.owned, [&](const Shape& cell) {
          const double coupling = level.stencil.couplings[axis] * level.f.at(cell);
          level.stencil.diagonal.at(cell) += coupling;
          if (side < 0) level.stencil.low_faces[axis].at(cell) = coupling;
        });
        if (index + 1 < levels.size())
          level.restrict_to(level.f, level.restriction(sampling), levels[index + 1]->f);
      }
    }
  }
  for (const auto& level : levels) {
    level->fill_ghosts(level->stencil.diagonal);
    for (const Field& faces : level->stencil.low_faces) level->fill_ghosts(faces);
  }
}

}  // namespace roofbeam::mg
