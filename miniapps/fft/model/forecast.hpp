#pragma once

// What a plan will cost, without MPI and without data.

#include "common/record/forecast.hpp"
#include "miniapps/fft/options.hpp"

namespace roofbeam::fft {

/// `stated` has the parameters that state the problem.
Forecast make_forecast(const Plan& plan, const SolverOptions& options, Json stated);

}  // namespace roofbeam::fft
