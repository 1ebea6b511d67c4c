#pragma once

// The residual as a balance of fluxes, added up in twice the precision.
//
// The kernels' residual has an error of the rounding unit times the strongest links. Over a region that only
// weak links tie to the rest, that can outweigh all that flows in and out. Here, what leaves one cell enters
// the next to the last bit, so rounding a flux only changes its link by a part in 1e16.

#include <span>

#include "common/simd/careful_sum.hpp"
#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

/// Adds what flows into a cell of the finest level, if u is the sum of these parts. Their ghosts are filled.
void add_inflow(const Stencil& stencil, const LevelPlan& level, std::span<const GridField* const> parts,
                const Shape& cell, CarefulSum& balance);

}  // namespace roofbeam::mg::cpu
