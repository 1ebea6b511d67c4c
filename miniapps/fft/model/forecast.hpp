#pragma once

// What a plan will cost, without MPI and without data.

#include "common/record/forecast.hpp"
#include "miniapps/fft/options.hpp"

namespace roofbeam::fft {

/// `parameters` are those that state the problem.
Forecast make_forecast(Json parameters, const SolverOptions& options, const Plan& plan);

}  // namespace roofbeam::fft
