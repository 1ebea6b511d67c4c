#pragma once

// What a plan will cost, without MPI and without data.

#include "common/record/forecast.hpp"
#include "miniapps/mg/model/regions.hpp"
#include "miniapps/mg/options.hpp"

namespace roofbeam::mg {

/// On the largest rank.
Index array_bytes(const Plan& plan);

/// `stated` are the parameters that state the problem. Without a `solve` that has run, it assumes the cycles.
Forecast make_forecast(Json stated, const SolverOptions& options, const Plan& plan,
                       const Progress* solve = nullptr);

}  // namespace roofbeam::mg
