#pragma once

// The messages of geometric multigrid, for each level and region.

#include <vector>

#include "miniapps/mg/model/level_regions.hpp"

namespace roofbeam::mg {

void add_exchange_regions(const ModelledSolve& solve, std::vector<models::RegionModel>& regions);

}  // namespace roofbeam::mg
