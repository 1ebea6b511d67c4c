#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/ci/options.hpp"

namespace roofbeam::ci {

/// For the product of this plan's parity.
Forecast make_forecast(const Plan& plan, const SolverOptions& options);
/// That of the searches of both parities.
void state_memory(const Plan& plan, Forecast& forecast);

}  // namespace roofbeam::ci
