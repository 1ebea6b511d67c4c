#pragma once

// What a product takes before its first use, and to be checked. Neither counts flops or traffic, so these
// models have only steps: what takes about as long as a loop's start.

#include "common/base/region_model.hpp"
#include "miniapps/ci/plan/plan.hpp"

namespace roofbeam::ci {

/// The rows of its slice that a rank checks against direct sums.
inline Index checked_rows(Index slice, Index ranks) { return std::min(slice, ceil_div(32, ranks)); }

/// Sharing out the tasks, and listing their links.
models::RegionModel model_tasks(const Plan& plan);
/// Uncoupling the Hamiltonian's elements, and making the jumps if the algorithm stores them.
models::RegionModel model_hamiltonian(const Plan& plan);
/// The same for the operators of the symmetries.
models::RegionModel model_observables(const Plan& plan);
models::RegionModel model_check(const Plan& plan);

}  // namespace roofbeam::ci
