#include "miniapps/mg/cpu/plain_residual.hpp"

#include <cmath>

namespace roofbeam::mg::cpu {
namespace {

/// For the cells first, first + 2, ... below `end`, which lie side by side. With a constant coefficient, they
/// have one diagonal.
template <bool Variable>
void add_every_other_cell(const Stencil& stencil, const step::PlainResidual& step, Index row, Index first,
                          Index end, double one_diagonal, Findings& found) {
  const FieldLayout& layout = step.u.layout;
  const double* const u = step.u.values.data();
  const double* const f = step.f.values.data();
  const double* const diagonals = stencil.diagonal.values.data();
  const std::array faces{stencil.low_faces[0].values.data(), stencil.low_faces[1].values.data(),
                         stencil.low_faces[2].values.data()};
  const std::array couplings = stencil.couplings;
  const Index start = row + layout.lane(first);
  const Index stop = start + ceil_div(end - first, 2);
  const Shape before{-layout.plane_pitch, -layout.row_pitch, layout.lane(first - 1) - layout.lane(first)};
  const Shape after{layout.plane_pitch, layout.row_pitch, layout.lane(first + 1) - layout.lane(first)};
  double squares = 0;
  double magnitudes = 0;
#pragma omp simd reduction(+ : squares, magnitudes)
  for (Index here = start; here < stop; ++here) {
    const double own = (Variable ? diagonals[here] : one_diagonal) * u[here];
    double residual = f[here];
    double magnitude = std::abs(residual) + std::abs(own);
    // Beyond a wall, u is zero.
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
      const double low = (Variable ? faces[axis][here] : couplings[axis]) * u[here + before[axis]];
      const double high =
          (Variable ? faces[axis][here + after[axis]] : couplings[axis]) * u[here + after[axis]];
      residual += low + high;
      magnitude += std::abs(low) + std::abs(high);
    }
    residual -= own;
    squares += residual * residual;
    magnitudes += magnitude * magnitude;
  }
  found.products += squares;
  found.magnitudes += magnitudes;
}

}  // namespace

void add_plain_residual(const LevelPlan& level, const Stencil& stencil, const step::PlainResidual& step,
                        Index x, Index y, Findings& found) {
  const auto diagonal_along = [&](int axis, Index cell) {
    const LevelAxis& along = level.axes[axis];
    const auto face = [&](Index other) {
      return along.is_beyond_wall(other) ? wall_factor(along.grid.boundary) : 1;
    };
    return stencil.couplings[axis] * (face(cell - 1) + face(cell + 1));
  };
  const double across_row = diagonal_along(0, x) + diagonal_along(1, y);
  const auto add = stencil.variable ? add_every_other_cell<true> : add_every_other_cell<false>;
  // Only the two ends of the row can touch a wall along it.
  const Range z = step.u.layout.owned[2];
  const Range inner{z.begin + 1, std::max(z.begin + 1, z.end - 1)};
  for (const Range cells : {Range{z.begin, inner.begin}, inner, Range{inner.end, z.end}}) {
    for (Index first = cells.begin; first < std::min(cells.begin + 2, cells.end); ++first)
      add(stencil, step, step.u.layout.row(x, y), first, cells.end, across_row + diagonal_along(2, first),
          found);
  }
}

}  // namespace roofbeam::mg::cpu
