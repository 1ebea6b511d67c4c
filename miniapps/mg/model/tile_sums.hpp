#pragma once

// What the threads' tiles and strips mean for the model of a level's passes.

#include <span>

#include "common/base/region_model.hpp"
#include "miniapps/mg/model/grid_sums.hpp"

namespace roofbeam::mg {

/// So many passes, in which the last step trails the first by `lag` rows.
struct LaggedPasses {
  Index calls = 0;
  Index lag = 0;
};

/// The traffic that these legs have at their seams and between their strips.
Load fetched_again(const Plan& plan, const LevelPlan& level, std::span<const LaggedPasses> legs);

/// Sets the region's `thread_use` and `meetings`, for the rank with the most cells.
void model_threads(const Plan& plan, const LevelPlan& level, std::span<const LaggedPasses> passes,
                   models::RegionModel& region);

}  // namespace roofbeam::mg
