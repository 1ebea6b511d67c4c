#pragma once

// The residual a cell at a time, with none of the kernels. It checks results.

#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

struct CellResidual {
  double value;
  double magnitude;  ///< The sum of the sizes of its terms, which sets its rounding error.
};

/// Five for each neighbour, and three for the cell itself.
inline constexpr Index plain_residual_flops = 6 * 5 + 3;

/// u's ghosts are filled.
CellResidual plain_residual(const LevelPlan& level, const Stencil& stencil, const GridField& u, double f,
                            const Shape& cell);

}  // namespace roofbeam::mg::cpu
