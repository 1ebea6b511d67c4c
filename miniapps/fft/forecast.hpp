#pragma once

// What a plan will cost, without MPI and without data.

#include "common/app/mini_app.hpp"
#include "miniapps/fft/request.hpp"

namespace roofbeam::fft {

std::vector<models::RegionModel> model_regions(const Plan& plan);

Forecast make_forecast(const Request& request, const Plan& plan);

}  // namespace roofbeam::fft
