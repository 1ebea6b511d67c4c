#include "miniapps/combi/model/forecast.hpp"

#include "miniapps/combi/model/regions.hpp"

namespace roofbeam::combi {
namespace {

Json messages_of(const Work& work) { return {{"messages", work.messages}, {"bytes", work.message_bytes}}; }

}  // namespace

Forecast make_forecast(const Plan& plan, const Choices& choices) {
  const Scheme& scheme = plan.scheme();
  const std::vector<Group>& groups = plan.groups();
  Forecast forecast{.array_bytes = array_bytes(plan), .regions = model_regions(plan)};
  if (choices.recovery != Recovery::none) {
    const Plan keeping(scheme, groups, plan.variant(), true, plan.target());
    forecast.array_bytes = std::max(forecast.array_bytes, array_bytes(keeping));
  }
  if (!choices.failures.empty()) forecast.assumptions.emplace_back("The groups are those before any loss.");

  Index grids = 0;
  Index idle_ranks = 0;
  Index sparse_points = 0;
  Index exchanged_points = 0;
  Json teams;
  Json grids_of_groups;
  for (Index group = 0; group < std::ssize(groups); ++group) {
    for (const int grid : groups[group].grids) forecast.unknowns += scheme.grid_points(grid);
    idle_ranks += groups[group].idle_ranks;
    grids += std::ssize(groups[group].grids);
    grids_of_groups.push_back(groups[group].grids.size());
    teams.push_back(size_of(plan.team_parts(group)));
  }
  for (int subspace = 0; subspace < std::ssize(scheme.levels()); ++subspace)
    sparse_points += scheme.subspace_points(subspace);
  for (const int subspace : std::span(plan.summed()).first(plan.exchanged()))
    exchanged_points += scheme.subspace_points(subspace);
  forecast.layout = {{"grids", grids},
                     {"subspaces", scheme.levels().size()},
                     {"sparse_grid_points", sparse_points},
                     {"exchanged_points", exchanged_points},
                     {"common_decomposition", format_decomposition(plan.common())},
                     {"idle_ranks", idle_ranks},
                     {"team_sizes", teams},
                     {"grids_of_groups", grids_of_groups},
                     {"gather_by_geometry", messages_of(gather_by_geometry(plan))},
                     {"gather_by_subspace", messages_of(gather_by_subspace(plan))}};
  return forecast;
}

}  // namespace roofbeam::combi
