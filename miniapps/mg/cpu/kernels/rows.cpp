// Compiled once for each instruction set.

#include "miniapps/mg/cpu/kernels/copy_rows.hpp"
#include "miniapps/mg/cpu/kernels/precision_rows.hpp"
#include "miniapps/mg/cpu/kernels/transfer_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::cpu::ROOFBEAM_TARGET {
namespace {

template <class Operator>
void sweep(const Equation& equation, int colour, const void* upcoming, Rows rows) {
  using Real = Operator::Real;
  const FieldLayout layout = equation.u.layout;
  const Range places = vectors_over<Real>(layout, layout.stored[2]);
  const auto kept = splat_as<Real>(1 - equation.stencil.omega);
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const HalfRow row(layout, rows.x, y, (rows.x + y + colour) & 1);
    const Operator op(equation.stencil, row, rows.x, y);
    Real* const u = values_of<Real>(equation.u.values) + row.start;
    const Real* const f = values_of<Real>(equation.f.values) + row.start;
    const Real* const ahead =
        upcoming != nullptr ? static_cast<const Real*>(upcoming) + (row.start - row.in_row) : f;
    for (Index i = places.begin; i < places.end; i += lanes_for<Real>) {
      prefetch(ahead + i);
      store(u + i, kept * load(u + i) + op.step(i) * op.add_neighbours(load(f + i), u + i, i));
    }
  }
}

/// With a constant coefficient, two rows share loads: each one's neighbours along z are the other's along y.
/// One relaxes its even half, and the other its odd half.
template <class Real>
void sweep_in_pairs(const Equation& equation, int colour, const void* upcoming, Rows rows) {
  const FieldLayout layout = equation.u.layout;
  const Stencil& stencil = equation.stencil;
  const Range places = vectors_over<Real>(layout, layout.stored[2]);
  const auto kept = splat_as<Real>(1 - stencil.omega);
  const std::array couplings{splat_as<Real>(stencil.couplings[0]), splat_as<Real>(stencil.couplings[1]),
                             splat_as<Real>(stencil.couplings[2])};
  const Index to_x = layout.plane_pitch;
  for (; rows.y.size() >= 2; rows.y.begin += 2) {
    const Index odd_first = (rows.x + rows.y.begin + colour) & 1;
    const Index y_even = rows.y.begin + odd_first;
    const Index y_odd = rows.y.begin + 1 - odd_first;
    const Index to_y = (y_odd - y_even) * layout.row_pitch;
    const Index even_start = layout.row(rows.x, y_even) + places.begin;
    const Index odd_start = even_start + to_y + layout.half_pitch;
    Real* even = values_of<Real>(equation.u.values) + even_start;
    Real* odd = values_of<Real>(equation.u.values) + odd_start;
    const Real* const even_f = values_of<Real>(equation.f.values) + even_start;
    const Real* const odd_f = values_of<Real>(equation.f.values) + odd_start;
    const Real* const even_steps =
        values_of<Real>(stencil.steps[stencil.kind_of_row(rows.x, y_even)]) + places.begin;
    const Real* const odd_steps =
        values_of<Real>(stencil.steps[stencil.kind_of_row(rows.x, y_odd)]) + layout.half_pitch + places.begin;
    const Real* const ahead =
        upcoming != nullptr ? static_cast<const Real*>(upcoming) + layout.row(rows.x, rows.y.begin) : even_f;
    for (Index i = 0; i < places.size();
         i += lanes_for<Real>, even = opaque(even + lanes_for<Real>), odd = opaque(odd + lanes_for<Real>)) {
      prefetch(ahead + i);
      prefetch(ahead + i + layout.row_pitch);
      const auto after_even = load_once(odd - to_y);
      const auto before_odd = load_once(even + to_y);
      VectorFor<Real> even_sum = load(even_f + i) + couplings[0] * (load(even - to_x) + load(even + to_x));
      VectorFor<Real> odd_sum = load(odd_f + i) + couplings[0] * (load(odd - to_x) + load(odd + to_x));
      even_sum += couplings[1] * (load(even - to_y) + before_odd);
      odd_sum += couplings[1] * (load(odd + to_y) + after_even);
      even_sum += couplings[2] * (load(odd - to_y - 1) + after_even);
      odd_sum += couplings[2] * (load(even + to_y + 1) + before_odd);
      store(even, kept * load(even) + load(even_steps + i) * even_sum);
      store(odd, kept * load(odd) + load(odd_steps + i) * odd_sum);
    }
  }
  if (!rows.y.empty()) sweep<ConstantOperator<Real>>(equation, colour, upcoming, rows);
}

template <class Operator>
void jacobi(const Equation& equation, double weight, const GridField& to, Rows rows) {
  const Vector factor = splat(weight / equation.stencil.omega);
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    double* const row = to.row(rows.x, y);
    for_each_residual<Operator>(equation, rows.x, y, to.layout.owned[2],
                                [&](Index place, Vector u, Vector residual, Vector step) {
                                  store(row + place, u + factor * step * residual);
                                });
  }
}

template <class Operator>
void residual(const Equation& equation, const GridField& to, Rows rows) {
  using Real = Operator::Real;
  const Real* const owned = values_of<Real>(equation.stencil.owned);
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    Real* const row = to.row<Real>(rows.x, y);
    for_each_residual<Operator>(equation, rows.x, y, to.layout.owned[2],
                                [&](Index place, auto /*u*/, auto residual, auto /*step*/) {
                                  store(row + place, load(owned + place) * residual);
                                });
  }
}

template <class Operator>
double residual_squares(const Equation& equation, Rows rows) {
  using Real = Operator::Real;
  const Real* const owned = values_of<Real>(equation.stencil.owned);
  VectorFor<Real> sum{};
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    for_each_residual<Operator>(equation, rows.x, y, equation.u.layout.owned[2],
                                [&](Index place, auto /*u*/, auto residual, auto /*step*/) {
                                  sum += load(owned + place) * residual * residual;
                                });
  }
  return sum_of_lanes(sum);
}

template <class Operator>
double apply(const Stencil& stencil, const GridField& u, const GridField& to, Rows rows) {
  const double* const owned = stencil.owned.data();
  const FieldLayout layout = u.layout;
  const Range places = vectors_over<double>(layout, layout.owned[2]);
  Vector sum{};
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    for (Index half = 0; half < 2; ++half) {
      const HalfRow row(layout, rows.x, y, half);
      const Operator op(stencil, row, rows.x, y);
      const double* const from = u.values.data() + row.start;
      double* const products = to.values.data() + row.start;
      for (Index i = places.begin; i < places.end; i += lanes) {
        const Vector product = load(owned + row.in_row + i) * op.outflow(from + i, i);
        sum += load(from + i) * product;
        store(products + i, product);
      }
    }
  }
  return sum_of_lanes(sum);
}

template <class Operator>
void restrict_residual(const Equation& equation, const GridTransfer& transfer, const GridField& coarse,
                       Rows rows, Scratch scratch) {
  using Real = Operator::Real;
  const FieldLayout& fine = equation.u.layout;
  const Range z{std::max(fine.stored[2].begin, fine.owned[2].begin - 1),
                std::min(fine.stored[2].end, fine.owned[2].end + 1)};
  restrict_rows<Real>(fine, transfer, coarse, rows, scratch, [&](Index x, Index y, Real weight, Real* sum) {
    for_each_residual<Operator>(equation, x, y, z,
                                [&](Index place, auto /*u*/, auto residual, auto /*step*/) {
                                  store(sum + place, load(sum + place) + weight * residual);
                                });
  });
}

template <class Real>
void restrict_field(const GridField& fine, const GridTransfer& transfer, const GridField& coarse, Rows rows,
                    Scratch scratch) {
  const Index length = fine.layout.row_pitch;
  restrict_rows<Real>(fine.layout, transfer, coarse, rows, scratch,
                      [&](Index x, Index y, Real weight, Real* sum) {
                        const Real* const row = fine.row<Real>(x, y);
                        for (Index i = 0; i < length; i += lanes_for<Real>)
                          store(sum + i, load(sum + i) + weight * load(row + i));
                      });
}

template <class Real>
void interpolate(const GridField& coarse, const GridTransfer& transfer, bool keep, const GridField& fine,
                 Rows rows, Scratch scratch) {
  (keep ? interpolate_rows<Real, true> : interpolate_rows<Real, false>)(coarse, transfer, fine, rows,
                                                                        scratch);
}

void combine(double a, const GridField& x, double b, const GridField& y, Rows rows) {
  const double* const from = x.row(rows.x, rows.y.begin);
  double* const to = y.row(rows.x, rows.y.begin);
  const Index length = rows.y.size() * y.layout.row_pitch;
  for (Index i = 0; i < length; i += lanes)
    store(to + i, a * load(from + i) + (b != 0 ? b * load(to + i) : Vector{}));
}

double dot(const Stencil& stencil, const GridField& x, const GridField& y, Rows rows) {
  const double* const owned = stencil.owned.data();
  const Index odd = x.layout.half_pitch;
  const Range places = vectors_over<double>(x.layout, x.layout.owned[2]);
  std::array<Vector, 2> sums{};
  for (Index row = rows.y.begin; row < rows.y.end; ++row) {
    const double* const left = x.row(rows.x, row);
    const double* const right = y.row(rows.x, row);
    for (Index i = places.begin; i < places.end; i += lanes) {
      sums[0] += load(owned + i) * load(left + i) * load(right + i);
      sums[1] += load(owned + odd + i) * load(left + odd + i) * load(right + odd + i);
    }
  }
  return sum_of_lanes(sums[0] + sums[1]);
}

/// Row by row, so that a small value is not added to a large sum.
double sum(const Stencil& stencil, const GridField& x, Rows rows) {
  const double* const owned = stencil.owned.data();
  const Index odd = x.layout.half_pitch;
  const Range places = vectors_over<double>(x.layout, x.layout.owned[2]);
  Vector total{};
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const double* const row = x.row(rows.x, y);
    Vector of_row{};
    for (Index i = places.begin; i < places.end; i += lanes)
      of_row += load(owned + i) * load(row + i) + load(owned + odd + i) * load(row + odd + i);
    total += of_row;
  }
  return sum_of_lanes(total);
}

void shift(const Stencil& stencil, const step::Shift& step, Rows rows) {
  const double* const owned = stencil.owned.data();
  const Index length = step.to.layout.row_pitch;
  const double amount = step.amount;
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const double* const from = step.from.row(rows.x, y);
    double* const to = step.to.row(rows.x, y);
    for (Index i = 0; i < length; i += lanes)
      store(to + i, load(owned + i) > 0 ? load(from + i) - amount : Vector{});
  }
}

template <class Operator>
CycleKernels cycle_kernels_for() {
  using Real = Operator::Real;
  return {std::is_same_v<Operator, VariableOperator> ? sweep<Operator> : sweep_in_pairs<Real>,
          residual<Operator>,
          residual_squares<Operator>,
          restrict_residual<Operator>,
          restrict_field<Real>,
          interpolate<Real>};
}

template <class Operator>
Kernels kernels_for() {
  return {cycle_kernels_for<Operator>(),
          jacobi<Operator>,
          apply<Operator>,
          narrow,
          narrow_residual<Operator>,
          widen,
          combine,
          dot,
          sum,
          shift,
          copy_in,
          copy_out};
}

}  // namespace

KernelSets kernels() {
  return {kernels_for<ConstantOperator<double>>(), kernels_for<VariableOperator>(),
          cycle_kernels_for<ConstantOperator<float>>()};
}

}  // namespace roofbeam::mg::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
