#pragma once

// What all kernels do with one cell.

#include <cmath>

#include "common/gpu/sums.hpp"
#include "miniapps/mg/cuda/kernels.hpp"

namespace roofbeam::mg::cuda {

using Cell = std::array<int, 3>;

ROOFBEAM_INLINE bool holds(Span span, int index) { return index >= span.begin && index < span.end; }

template <class Real>
ROOFBEAM_INLINE Index place_of(const Field<Real>& field, const Cell& cell) {
  const auto [x, y, z] = cell;
  return field.origin + x * field.plane_pitch + Index{y} * field.row_pitch + (z & 1) * field.half_pitch +
         (z >> 1);
}

template <class Real>
ROOFBEAM_INLINE Real& at(const Field<Real>& field, const Cell& cell) {
  return field.values[place_of(field, cell)];
}

ROOFBEAM_INLINE Cell beside(Cell cell, int axis, int side) {
  cell[axis] += side;
  return cell;
}

/// That axis's part of the index into the operator's tables.
template <class Real>
ROOFBEAM_INLINE int wall_bit(const LevelOperator<Real>& op, int axis, int index) {
  return index == op.walls[axis][0] || index == op.walls[axis][1] ? 4 >> axis : 0;
}

template <class Real>
ROOFBEAM_INLINE int walls_at(const LevelOperator<Real>& op, const Cell& cell) {
  return wall_bit(op, 0, cell[0]) + wall_bit(op, 1, cell[1]) + wall_bit(op, 2, cell[2]);
}

/// `sum` - A u
template <class Real>
ROOFBEAM_INLINE Real less_outflow(Real sum, const LevelOperator<Real>& op, const Field<Real>& u,
                                  const Cell& cell) {
  sum -= op.diagonals[walls_at(op, cell)] * at(u, cell);
  ROOFBEAM_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    sum += op.couplings[axis] * (at(u, beside(cell, axis, -1)) + at(u, beside(cell, axis, 1)));
  return sum;
}

template <class Real>
ROOFBEAM_INLINE Real residual_at(const Equation<Real>& equation, const Cell& cell) {
  return less_outflow(at(equation.f, cell), equation.op, equation.u, cell);
}

struct ThreadFindings {
  double sum = 0;
  double products = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  /// A NaN counts as infinite.
  ROOFBEAM_INLINE void include(double value) {
    least = value < least ? value : least;
    const double number = std::isnan(value) ? HUGE_VAL : value;
    most = number < most ? most : number;
  }

  ROOFBEAM_INLINE void store(double* findings) const {
    gpu::store_block_results(std::array{sum, products, least, most}, findings, [](int k, double a, double b) {
      if (k == static_cast<int>(Finding::least)) return std::min(a, b);
      return k == static_cast<int>(Finding::most) ? std::max(a, b) : a + b;
    });
  }
};

}  // namespace roofbeam::mg::cuda
