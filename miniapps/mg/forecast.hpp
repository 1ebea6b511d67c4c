#pragma once

// What a plan will cost, without MPI and without data.

#include "common/app/mini_app.hpp"
#include "miniapps/mg/request.hpp"
#include "models/multigrid.hpp"

namespace roofbeam::mg {

/// On the largest rank.
Index array_bytes(const Plan& plan);

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles, Index true_residuals);

Forecast make_forecast(const Request& request, const Plan& plan);

}  // namespace roofbeam::mg
