#pragma once

#include "common/record/forecast.hpp"
#include "miniapps/fmm/summation.hpp"

namespace roofbeam::fmm {

/// By formula, for so many points on all ranks, spread evenly through a cube.
models::FmmCensus even_census(const Settings& settings, Index sources, Index targets, Index ranks);
/// From the lists of a tree that has been built. Collective.
models::FmmCensus census_over_ranks(const Summation& summation, const Communicator& world);

Forecast make_forecast(const Settings& settings, const models::FmmCensus& census, const Resources& resources);

}  // namespace roofbeam::fmm
