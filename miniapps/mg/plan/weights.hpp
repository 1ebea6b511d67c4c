#pragma once

// Restriction and interpolation along one axis, as three weights for each cell that they produce.

#include <array>
#include <vector>

#include "miniapps/mg/plan/field_layout.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// A result's weights for the sources before, at and after its middle one.
using Taps = std::array<double, 3>;

struct AxisWeights {
  bool coarsens = false;
  Index first = 0;  ///< The cell of the first taps.
  std::vector<Taps> taps;

  const Taps& of(Index cell) const { return taps[cell - first]; }
};

using Weights = std::array<AxisWeights, 3>;

/// What restriction takes of the fine cells.
enum class Weighting : std::uint8_t {
  average,    ///< Each by its share of the coarse cell.
  low_face,   ///< Of values on the cells' low faces, that at the coarse cell's low face.
  high_face,  ///< Likewise.
};

/// For these coarse cells. The middle source of K is 2K, or K if the axis does not coarsen.
AxisWeights restriction_weights(const LevelAxis& fine, Range coarse_cells,
                                Weighting sampling = Weighting::average);

/// For these fine cells. The middle source of i is i / 2, or i. Walls are folded into the weights.
/// Constant interpolation is the transpose of averaging.
AxisWeights interpolation_weights(const LevelAxis& fine, Range fine_cells, Interpolation kind);

// Along all axes, for what the rank at this position makes.
Weights restriction_weights(const LevelPlan& fine, const Shape& position,
                            const std::array<Weighting, 3>& sampling = {});
Weights interpolation_weights(const LevelPlan& fine, const Shape& position, Interpolation kind);

}  // namespace roofbeam::mg
