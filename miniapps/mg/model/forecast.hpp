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

}  // namespace roofbeam::mg
