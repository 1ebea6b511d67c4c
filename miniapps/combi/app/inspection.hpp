#pragma once

// What the grids hold, read without the sparse grid and its transforms. Collective over the active ranks.

#include "miniapps/combi/app/separable.hpp"
#include "miniapps/combi/combiner.hpp"

namespace roofbeam::combi {

struct Inspection {
  double largest = 0;  ///< In magnitude, and infinite if a value is not finite.
  double mean = 0;     ///< Of the combined values at the grids' points.
  /// At a few points of every subspace: the most that two grids differ by, and that one differs from
  /// `expected`.
  double disagreement = 0;
  double deviation = 0;
};

Inspection inspect(Combiner& combiner, const Separable& expected);

}  // namespace roofbeam::combi
