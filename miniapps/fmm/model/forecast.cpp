#include "miniapps/fmm/model/forecast.hpp"

#include "miniapps/fmm/model/regions.hpp"
#include "miniapps/fmm/model/survey.hpp"
#include "miniapps/fmm/options.hpp"

namespace roofbeam::fmm {

Census even_census(const Plan& plan, Index sources, Index targets, Index ranks) {
  return EvenCube{plan, real(sources), real(targets), ranks}.census();
}

Census census_over_ranks(const Summation& summation, const Communicator& world) {
  Census census = take_census(summation.tree(), summation.plan().mutual);
  for (double* total : census.totals()) *total = world.reduced(*total, Reduction::sum);
  world.all_reduce(census.m2l, Reduction::sum);
  return census;
}

Forecast make_forecast(const Plan& plan, const Census& census, const Resources& resources) {
  const RunModel setup{plan, census, resources.ranks, resources.threads};
  const HaloSize halo = setup.halo();
  const Json layout{{"terms", plan.method.terms()},
                    {"leaves", std::llround(census.leaves)},
                    {"idle_ranks", std::llround(census.idle_ranks)},
                    {"pairs", std::llround(census.pairs)},
                    {"m2l_pairs", std::llround(census.m2l_pairs())},
                    {"halo_leaves", std::llround(halo.leaves)},
                    {"halo_multipoles", std::llround(halo.multipoles)}};
  return {.parameters = SolverOptions::parameters(plan, std::llround(census.sources)),
          .layout = layout,
          .unknowns = std::llround(census.targets),
          .array_bytes = setup.array_bytes(),
          .regions = setup.regions(),
          .gpu_bytes = plan.target.is_gpu() ? setup.gpu_bytes() : 0};
}

}  // namespace roofbeam::fmm
