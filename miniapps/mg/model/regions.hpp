#pragma once

// The work of geometric multigrid, for each level and region. docs/multigrid.md states the formulas.

#include <vector>

#include "common/base/region_model.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// What a dry run assumes that a solve of so many cycles does besides.
Effort likely_effort(const Plan& plan, Index cycles);

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles, const Effort& effort);

}  // namespace roofbeam::mg
