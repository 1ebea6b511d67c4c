#pragma once

#include <functional>

#include "miniapps/fmm/plan/method.hpp"
#include "miniapps/fmm/plan/operators/surface_fit.hpp"

namespace roofbeam::fmm {

/// local = multipole * transpose(sources) * targets, where each row of the two is a function on a box.
struct ThinFactors {
  Matrix sources;
  Matrix targets;
};

/// Calls `take` with the M2L operator of each of the 56 offsets without a negative component. Sixteen are
/// computed, and swapping the axes gives the others. Several threads call it at once.
void compress_m2l(const ExpansionMethod& method, const SurfaceFit& fit,
                  const std::function<void(const BoxOffset&, const ThinFactors&)>& take);

}  // namespace roofbeam::fmm
