#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/fmm/app/request.hpp"
#include "miniapps/fmm/model/census.hpp"

namespace roofbeam::fmm {

/// Whether the formulas for evenly spread points hold.
bool fills_a_cube(const Request& request);

/// By those formulas, or in a dry run of another built-in set from a smaller set's tree. Files are taken to
/// fill a cube.
Census expected_census(const Request& request, const Plan& plan, const Resources& resources);

Forecast make_forecast(const Request& request, const Plan& plan, const Census& census,
                       const Resources& resources);

}  // namespace roofbeam::fmm
