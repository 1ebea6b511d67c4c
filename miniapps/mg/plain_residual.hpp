#pragma once

// The residual a cell at a time, with none of the kernels. It builds the coarsest matrix, and checks results.

#include "miniapps/mg/stencil.hpp"

namespace roofbeam::mg {

struct CellResidual {
  double value;
  double magnitude;  ///< The sum of the sizes of its terms, which sets its rounding error.
};

/// u's ghosts are filled.
CellResidual plain_residual(const LevelPlan& level, const Stencil& stencil, const Field& u, double f,
                            const Shape& cell);

}  // namespace roofbeam::mg
