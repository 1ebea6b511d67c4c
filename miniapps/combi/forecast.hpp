#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/combi/request.hpp"

namespace roofbeam::combi {

/// Of the step with these groups. Its `parameters` are left to the caller.
Forecast make_forecast(const Request& request, const std::vector<Group>& groups);

}  // namespace roofbeam::combi
