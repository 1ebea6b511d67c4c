#pragma once

// The residual in plain loops, with none of the kernels or their tables. It checks results.

#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

/// For the rank's own cells in one row. u's ghosts are filled.
void add_plain_residual(const LevelPlan& level, const Stencil& stencil, const step::PlainResidual& step,
                        Index x, Index y, Findings& found);

}  // namespace roofbeam::mg::cpu
