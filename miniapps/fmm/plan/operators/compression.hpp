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

using TakeFactors = std::function<void(const BoxOffset&, const ThinFactors&)>;

/// Of the 56 offsets without a negative component, these 16 are computed. The dearest come first.
std::vector<BoxOffset> computed_offsets();

/// Calls `take` with the M2L operator of one of those, and with the others that swapping the axes gives.
/// Threads may call it at once.
using M2lCompression = std::function<void(const BoxOffset& computed, const TakeFactors& take)>;
/// The fit must outlive it.
M2lCompression m2l_compression(const ExpansionMethod& method, const SurfaceFit& fit);

}  // namespace roofbeam::fmm
