#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/ci/options.hpp"

namespace roofbeam::ci {

/// For the product of this plan's parity.
Forecast make_forecast(const Plan& plan, const SolverOptions& options);

}  // namespace roofbeam::ci
