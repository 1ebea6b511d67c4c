#pragma once

// What a plan will cost, without MPI and without data.

#include "miniapps/mg/plan.hpp"
#include "models/multigrid.hpp"

namespace roofbeam::mg {

/// On the largest rank.
Index array_bytes(const Plan& plan);

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles, Index true_residuals);

}  // namespace roofbeam::mg
