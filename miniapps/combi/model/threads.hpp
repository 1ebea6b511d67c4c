#pragma once

// How well a rank's threads are used.

#include "common/base/region_model.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

/// Adds what the schedules do to the transforms' models: their bounds, and the further pass over the cuts.
void add_schedules(const Plan& plan, models::RegionModel& hierarchize, models::RegionModel& dehierarchize);
/// Of the lists in which a rank keeps its schedules.
Index schedule_bytes(const Plan& plan);

/// For a region that is so many passes over these values each, which as many threads share as pay.
void share_passes(models::RegionModel& model, Index passes, Index values, int threads);

}  // namespace roofbeam::combi
