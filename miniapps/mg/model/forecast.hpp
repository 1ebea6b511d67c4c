#pragma once

// What a plan will cost, without MPI and without data.

#include "common/record/forecast.hpp"
#include "miniapps/mg/model/regions.hpp"
#include "miniapps/mg/options.hpp"

namespace roofbeam::mg {

/// On the largest rank.
Index array_bytes(const Plan& plan);

/// `stated` are the parameters that state the problem. Without a `solve` that has run, it assumes the cycles.
Forecast make_forecast(const Plan& plan, const SolverOptions& options, Json stated,
                       const Progress* solve = nullptr);

/// Replaces what it has assumed by what a solve did.
void revise_forecast(Forecast& forecast, const Plan& plan, Index cycles, const Effort& effort);

/// Of a program that coarsens by aggregates: the regions that build its levels.
void model_coarsening(Forecast& forecast, const Plan& plan, const aggregates::Census& census);

}  // namespace roofbeam::mg
