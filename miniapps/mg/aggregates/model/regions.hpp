#pragma once

// The work of multigrid by aggregates, for levels of given sizes. docs/coefficients.md states the formulas.

#include <string_view>

#include "common/base/region_model.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg::aggregates {

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles, const Effort& effort);

/// Of building the levels, within the region `parent`.
std::vector<models::RegionModel> model_set_up(const Census& census, int threads, std::string_view parent);

/// On the largest rank. The set-up needs about as much as a solve, whose vectors it does without.
Index array_bytes(const Plan& plan, const Census& census);

}  // namespace roofbeam::mg::aggregates
