#include "miniapps/fmm/model/forecast.hpp"

#include "miniapps/fmm/options.hpp"

namespace roofbeam::fmm {

models::FmmCensus even_census(const Settings& settings, Index sources, Index targets, Index ranks) {
  return models::EvenCube{real(sources),      real(targets), settings.mutual, settings.period.has_value(),
                          settings.leaf_size, ranks}
      .census();
}

models::FmmCensus census_over_ranks(const Summation& summation, const Communicator& world) {
  models::FmmCensus census = summation.census();
  for (double* total : census.totals()) *total = world.reduced(*total, Reduction::sum);
  world.all_reduce(census.m2l, Reduction::sum);
  return census;
}

Forecast make_forecast(const Settings& settings, const models::FmmCensus& census,
                       const Resources& resources) {
  const models::FmmSetup setup{settings.modelled(),         census,
                               settings.period.has_value(), resources.ranks,
                               resources.threads,           settings.leaf_size};
  const models::FmmHalo halo = setup.halo();
  const Json layout{
      {"terms", settings.method.terms()},         {"leaves", std::llround(census.leaves)},
      {"pairs", std::llround(census.pairs)},      {"m2l_pairs", std::llround(census.m2l_pairs())},
      {"halo_leaves", std::llround(halo.leaves)}, {"halo_multipoles", std::llround(halo.multipoles)}};
  return {.parameters = SolverOptions::parameters(settings, std::llround(census.sources)),
          .layout = layout,
          .unknowns = std::llround(census.targets),
          .array_bytes = setup.array_bytes(),
          .regions = setup.regions()};
}

}  // namespace roofbeam::fmm
