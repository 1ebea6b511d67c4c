#pragma once

// Between fields in double and in single precision, whose rows have the same shape.

#include "miniapps/mg/cpu/kernels/stencil_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::cpu::ROOFBEAM_TARGET {

inline void narrow(const step::Narrow& step, Rows rows) {
  const double* const from = step.from.row(rows.x, rows.y.begin);
  float* const to = step.to.row<float>(rows.x, rows.y.begin);
  const Index length = rows.y.size() * step.to.layout.row_pitch;
  const double scale = step.scale;
  for (Index i = 0; i < length; i += lanes) store_narrowed(to + i, scale * load(from + i));
}

template <class Operator>
double narrow_residual(const Stencil& stencil, const step::NarrowResidual& step, Rows rows) {
  const double* const owned = stencil.owned.data();
  const double scale = step.scale;
  Vector sum{};
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    float* const to = step.to.row<float>(rows.x, y);
    for_each_residual<Operator>({stencil, step.u, step.f}, rows.x, y, step.u.layout.owned[2],
                                [&](Index place, Vector /*u*/, Vector residual, Vector /*step*/) {
                                  const Vector own = load(owned + place) * residual;
                                  sum += own * own;
                                  store_narrowed(to + place, scale * own);
                                });
  }
  return sum_of_lanes(sum);
}

inline void widen(const step::Widen& step, Rows rows) {
  const float* const from = step.from.row<float>(rows.x, rows.y.begin);
  double* const to = step.to.row(rows.x, rows.y.begin);
  const Index length = rows.y.size() * step.to.layout.row_pitch;
  const double scale = step.scale;
  const bool adds = step.adds;
  for (Index i = 0; i < length; i += lanes)
    store(to + i, scale * load_widened(from + i) + (adds ? load(to + i) : Vector{}));
}

}  // namespace roofbeam::mg::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
