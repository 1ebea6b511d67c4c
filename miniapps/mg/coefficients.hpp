#pragma once

#include <memory>
#include <span>

#include "miniapps/mg/grid_level.hpp"

namespace roofbeam::mg {

/// Fills every level's conductances from k, which the finest level's u holds on its own cells.
///
/// A fine face has the harmonic mean of the k on its two sides, and a wall the cell's own. A coarse face has
/// the arithmetic mean of the fine faces that lie on it, as they conduct side by side. The levels' u and f
/// are overwritten. Collective.
void spread_coefficients(std::span<const std::unique_ptr<GridLevel>> levels);

}  // namespace roofbeam::mg
