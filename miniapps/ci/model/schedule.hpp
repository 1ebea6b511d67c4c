#pragma once

// How well a rank's threads share each region, and how often they meet, by the tasks that the plan gives
// them.

#include "common/base/region_model.hpp"
#include "miniapps/ci/plan/plan.hpp"

namespace roofbeam::ci {

/// So many passes over a rank's slice of some vectors.
void share_passes(const Plan& plan, Index passes, models::RegionModel& model);
/// A force, by the blocked algorithm.
void share_term(const Plan& plan, int term, models::RegionModel& model);
/// One of the paper's algorithms.
void share_bundles(const Plan& plan, Algorithm algorithm, models::RegionModel& model);
/// The work of each thread of the first rank in `balanced`, by the assumed weights.
std::vector<double> balanced_thread_work(const Plan& plan);

}  // namespace roofbeam::ci
