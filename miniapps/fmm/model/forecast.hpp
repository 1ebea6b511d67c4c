#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/fmm/model/census.hpp"
#include "miniapps/fmm/summation.hpp"

namespace roofbeam::fmm {

/// By formula, for so many points on all ranks, spread evenly through a cube.
Census even_census(const Plan& plan, Index sources, Index targets, Index ranks);
/// From the lists of a tree that has been built. Collective.
Census census_over_ranks(const Summation& summation, const Communicator& world);

Forecast make_forecast(const Plan& plan, const Census& census, const Resources& resources);

}  // namespace roofbeam::fmm
