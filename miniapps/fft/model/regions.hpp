#pragma once

// The work of the pencil FFT Poisson solver, region by region. docs/fft.md gives the formulas.

#include <vector>

#include "common/base/region_model.hpp"
#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft {

std::vector<models::RegionModel> model_regions(const Plan& plan);

}  // namespace roofbeam::fft
