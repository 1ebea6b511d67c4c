#pragma once

// What a dry run assumes, since it does not read k: about what lognormal rock gives.

#include "miniapps/mg/aggregates/plan/cell_layout.hpp"
#include "miniapps/mg/convergence.hpp"

namespace roofbeam::mg::aggregates {

/// Of a rank with the most cells and ghosts.
CellLayout largest_layout(const Plan& plan);

Census typical_census(const Plan& plan);
Effort typical_effort(const Plan& plan, Index cycles);

}  // namespace roofbeam::mg::aggregates
