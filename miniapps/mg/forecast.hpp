#pragma once

// What a plan will cost, without MPI and without data.

#include "common/app/mini_app.hpp"
#include "miniapps/mg/model/regions.hpp"
#include "miniapps/mg/request.hpp"

namespace roofbeam::mg {

/// On the largest rank.
Index array_bytes(const Plan& plan, int threads = 1);

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles,
                                               const models::MultigridEffort& effort);

Forecast make_forecast(const Request& request, const Plan& plan, int threads);

}  // namespace roofbeam::mg
