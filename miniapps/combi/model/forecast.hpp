#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

/// Of one combination under this plan. The memory includes what recovery needs, if the choices ask for any.
/// Its `parameters` are left to the caller.
Forecast make_forecast(const Plan& plan, const Choices& choices);

}  // namespace roofbeam::combi
