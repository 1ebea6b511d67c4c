#pragma once

// The work of one combination step, from the points that ranks own and hold of each level along each axis.

#include "common/base/region_model.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

std::vector<models::RegionModel> model_regions(const Plan& plan);

/// On the largest rank.
Index array_bytes(const Plan& plan);

/// What one leader of the largest team receives in the gather, by Molzer's formulas: 3.2 for a sparse grid
/// that is split as the grids are, and 3.1 for one that is split by subspace.
Work gather_by_geometry(const Plan& plan);
Work gather_by_subspace(const Plan& plan);

}  // namespace roofbeam::combi
