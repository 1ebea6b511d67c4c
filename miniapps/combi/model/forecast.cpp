#include "miniapps/combi/model/forecast.hpp"

#include "miniapps/combi/model/regions.hpp"

namespace roofbeam::combi {
namespace {

std::vector<models::SplitAxis> split_axes(const Scheme& scheme, const Decomposition& parts) {
  std::vector<models::SplitAxis> axes(parts.size());
  for (std::size_t a = 0; a < parts.size(); ++a) {
    const Axis& axis = scheme.axes()[a];
    for (int level = axis.coarsest; level <= axis.finest; ++level) {
      auto& owned = axes[a].owned.emplace_back();
      auto& held = axes[a].held.emplace_back();
      for (Index part = 0; part < parts[a]; ++part) {
        owned.push_back(axis.within(axis.part(parts[a], part), level).size());
        held.push_back(axis.held(axis.part(parts[a], part), level).size());
      }
    }
  }
  return axes;
}

models::LevelList above_coarsest(const Scheme& scheme, const std::vector<int>& members) {
  models::LevelList levels;
  for (const int member : members) {
    Level& level = levels.emplace_back(scheme.levels()[member]);
    std::ranges::transform(level, scheme.levels().front(), level.begin(), std::minus());
  }
  return levels;
}

models::CombinationSetup setup_of(const Plan& plan) {
  const Scheme& scheme = plan.scheme();
  models::CombinationSetup setup{.variant = static_cast<int>(plan.variant()),
                                 .common = split_axes(scheme, plan.common()),
                                 .summed = above_coarsest(scheme, plan.summed()),
                                 .exchanged = plan.exchanged()};
  for (int axis = 0; axis < scheme.dimensions(); ++axis)
    setup.refinement_cells *= std::ssize(common_refinement(plan, axis)) - 1;
  for (const Group& group : plan.groups()) {
    std::vector<Index> holders(scheme.levels().size());
    for (const int grid : group.grids) {
      for (const int subspace : scheme.below(grid)) ++holders[subspace];
    }
    setup.groups.push_back({split_axes(scheme, group.parts), above_coarsest(scheme, group.grids)});
    for (const int subspace : plan.summed()) setup.groups.back().holders.push_back(holders[subspace]);
  }
  return setup;
}

Json messages_of(const Work& work) { return {{"messages", work.messages}, {"bytes", work.message_bytes}}; }

}  // namespace

Forecast make_forecast(const Plan& plan, const Choices& choices) {
  const Scheme& scheme = plan.scheme();
  const std::vector<Group>& groups = plan.groups();
  const models::CombinationSetup setup = setup_of(plan);
  Forecast forecast{.array_bytes = setup.array_bytes(1), .regions = setup.regions()};
  if (choices.recovery != Recovery::none) {
    const Plan keeping(scheme, groups, plan.variant(), true, plan.target());
    forecast.array_bytes = std::max(forecast.array_bytes, setup_of(keeping).array_bytes(2));
  }
  if (!choices.failures.empty()) forecast.assumptions.emplace_back("The groups are those before any loss.");

  Index grids = 0;
  Index sparse_points = 0;
  Index exchanged_points = 0;
  Json teams;
  Json grids_of_groups;
  for (Index group = 0; group < std::ssize(groups); ++group) {
    for (const int grid : groups[group].grids) forecast.unknowns += scheme.grid_points(grid);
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
                     {"team_sizes", teams},
                     {"grids_of_groups", grids_of_groups},
                     {"gather_by_geometry", messages_of(setup.gather_by_geometry())},
                     {"gather_by_subspace", messages_of(setup.gather_by_subspace())}};
  return forecast;
}

}  // namespace roofbeam::combi
