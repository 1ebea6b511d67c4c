#pragma once

// The operator on one half of one row: the cells of even z, or of odd z.

#include "common/simd/single_vector.hpp"
#include "miniapps/mg/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::cpu::ROOFBEAM_TARGET {

using namespace simd::ROOFBEAM_TARGET;

/// The whole vectors in each half that cover these cells.
template <class Real>
ROOFBEAM_INLINE Range vectors_over(const FieldLayout& layout, Range z) {
  const Range pairs = layout.pairs(z);
  return {pairs.begin & -lanes_for<Real>, (pairs.end + lanes_for<Real> - 1) & -lanes_for<Real>};
}

/// Where a half row and its neighbours lie.
struct HalfRow {
  ROOFBEAM_INLINE HalfRow(const FieldLayout& layout, Index x, Index y, Index half)
      : in_row(half * layout.half_pitch),
        start(layout.row(x, y) + in_row),
        before(half == 0 ? layout.half_pitch - 1 : -layout.half_pitch),
        to_y(layout.row_pitch),
        to_x(layout.plane_pitch) {}

  Index in_row;
  Index start;
  Index before;  ///< To the neighbour at z - 1. That at z + 1 follows it.
  Index to_y;
  Index to_x;
};

template <class Value>
class ConstantOperator {
 public:
  using Real = Value;
  using Values = VectorFor<Real>;

  ROOFBEAM_INLINE ConstantOperator(const Stencil& stencil, const HalfRow& row, Index x, Index y)
      : cx_(splat_as<Real>(stencil.couplings[0])),
        cy_(splat_as<Real>(stencil.couplings[1])),
        cz_(splat_as<Real>(stencil.couplings[2])),
        row_(row),
        diagonals_(values_of<Real>(stencil.diagonals[stencil.kind_of_row(x, y)]) + row.in_row),
        steps_(values_of<Real>(stencil.steps[stencil.kind_of_row(x, y)]) + row.in_row) {}

  /// `sum` plus the neighbours of the cells at `u`, each times its coupling.
  ROOFBEAM_INLINE Values add_neighbours(Values sum, const Real* u, Index /*i*/) const {
    sum += cx_ * (load(u - row_.to_x) + load(u + row_.to_x));
    sum += cy_ * (load(u - row_.to_y) + load(u + row_.to_y));
    return sum + cz_ * (load(u + row_.before) + load(u + row_.before + 1));
  }
  /// A u at those cells.
  ROOFBEAM_INLINE Values outflow(const Real* u, Index i) const {
    return -add_neighbours(-diagonal(i) * load(u), u, i);
  }
  ROOFBEAM_INLINE Values diagonal(Index i) const { return load(diagonals_ + i); }
  ROOFBEAM_INLINE Values step(Index i) const { return load(steps_ + i); }

 private:
  Values cx_, cy_, cz_;
  HalfRow row_;
  const Real* diagonals_;
  const Real* steps_;
};

class VariableOperator {
 public:
  using Real = double;

  ROOFBEAM_INLINE VariableOperator(const Stencil& stencil, const HalfRow& row, Index /*x*/, Index /*y*/)
      : omega_(splat(stencil.omega)),
        row_(row),
        cx_(stencil.low_faces[0].values.data() + row.start),
        cy_(stencil.low_faces[1].values.data() + row.start),
        cz_(stencil.low_faces[2].values.data() + row.start),
        diagonals_(stencil.diagonal.values.data() + row.start) {}

  ROOFBEAM_INLINE Vector add_neighbours(Vector sum, const double* u, Index i) const {
    sum += load(cx_ + i) * load(u - row_.to_x) + load(cx_ + i + row_.to_x) * load(u + row_.to_x);
    sum += load(cy_ + i) * load(u - row_.to_y) + load(cy_ + i + row_.to_y) * load(u + row_.to_y);
    return sum + load(cz_ + i) * load(u + row_.before) +
           load(cz_ + i + row_.before + 1) * load(u + row_.before + 1);
  }
  /// From differences, since the diagonal's rounding can outweigh all the weak links around a strong region.
  ROOFBEAM_INLINE Vector outflow(const double* u, Index i) const {
    const Vector centre = load(u);
    return load(cx_ + i) * (centre - load(u - row_.to_x)) +
           load(cx_ + i + row_.to_x) * (centre - load(u + row_.to_x)) +
           (load(cy_ + i) * (centre - load(u - row_.to_y)) +
            load(cy_ + i + row_.to_y) * (centre - load(u + row_.to_y))) +
           (load(cz_ + i) * (centre - load(u + row_.before)) +
            load(cz_ + i + row_.before + 1) * (centre - load(u + row_.before + 1)));
  }
  ROOFBEAM_INLINE Vector diagonal(Index i) const { return load(diagonals_ + i); }
  ROOFBEAM_INLINE Vector step(Index i) const {
    const Vector sum = diagonal(i);
    return sum > 0 ? omega_ / sum : Vector{};
  }

 private:
  Vector omega_;
  HalfRow row_;
  const double* cx_;
  const double* cy_;
  const double* cz_;
  const double* diagonals_;
};

/// Calls `use(place in the row, u, f - A u, step)` for each vector of a row that covers the cells `z`.
template <class Operator, class Use>
ROOFBEAM_INLINE void for_each_residual(const Equation& equation, Index x, Index y, Range z, Use use) {
  using Real = Operator::Real;
  const FieldLayout& layout = equation.u.layout;
  const Range places = vectors_over<Real>(layout, z);
  for (Index half = 0; half < 2; ++half) {
    const HalfRow row(layout, x, y, half);
    const Operator op(equation.stencil, row, x, y);
    const Real* const u = values_of<Real>(equation.u.values) + row.start;
    const Real* const f = values_of<Real>(equation.f.values) + row.start;
    for (Index i = places.begin; i < places.end; i += lanes_for<Real>) {
      const auto centre = load(u + i);
      const auto residual = op.add_neighbours(load(f + i) - op.diagonal(i) * centre, u + i, i);
      use(row.in_row + i, centre, residual, op.step(i));
    }
  }
}

}  // namespace roofbeam::mg::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
