#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/fmm/app/request.hpp"

namespace roofbeam::fmm {

/// Whether the formulas for evenly spread points hold.
bool fills_a_cube(const Request& request);

/// By those formulas, or in a dry run of another built-in set from a smaller set's tree. Files are taken to
/// fill a cube.
models::FmmCensus expected_census(const Request& request, const Settings& settings,
                                  const Resources& resources);

Forecast make_forecast(const Request& request, const Settings& settings, const models::FmmCensus& census,
                       const Resources& resources);

}  // namespace roofbeam::fmm
