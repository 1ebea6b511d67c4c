#include "miniapps/mg/model/forecast.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "miniapps/mg/kernels/kernels.hpp"
#include "miniapps/mg/route.hpp"

namespace roofbeam::mg {
namespace {

/// The buffers of these routes.
Index buffer_values(const std::vector<Route>& routes, const Shape& position) {
  Index values = 0;
  for (const Route& route : routes) {
    for (const auto& parcels : {parcels_from(route, position), parcels_to(route, position)}) {
      for (const Parcel& parcel : parcels) values += parcel.peer == position ? 0 : parcel.values();
    }
  }
  return values;
}

Index fields_on(const Plan& plan, std::size_t index) {
  return 2 + (plan.levels()[index].fused ? 0 : 1) + (plan.choices().variable ? 4 : 0) +
         (index == 0 && plan.method() == Method::cg ? 4 : 0);
}

/// The weights of a transfer that makes these cells. Like all tables, they matter only in a thin box.
Index transfer_values(const Layout& result) {
  const Shape sides = shape_of(result.stored);
  return 3 * (sides[0] + sides[1] + sides[2] + result.row_pitch);
}

Index values_at(const Plan& plan, const Shape& position, int threads) {
  const auto& levels = plan.levels();
  const Layout finest = level_layout(plan, 0, position);
  Index values =
      threads * Scratch::size_for(finest.row_pitch) + (plan.may_hide_errors() ? 2 * finest.size : 0);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const LevelPlan& level = levels[index];
    const Layout layout = level_layout(plan, index, position);
    const Index row_tables = 1 + 2 * std::ssize(Stencil::kinds_of_rows(level, plan.choices().variable));
    values += fields_on(plan, index) * layout.size + row_tables * layout.row_pitch +
              buffer_values(halo_routes(level), position);
    if (index + 1 == levels.size()) break;
    const Layout image = image_layout(plan, index, position);
    values += transfer_values(layout) + transfer_values(image) + (level.gathers ? 2 * image.size : 0);
    for (const auto& routes :
         {margin_routes(level), down_routes(level, levels[index + 1]), up_routes(level, levels[index + 1])}) {
      values += buffer_values(routes, position);
    }
  }
  return values;
}

/// Of the ranks with cells on a level, the second along each axis has the most ghosts and padding.
Shape inner_position(const LevelPlan& level) {
  Shape position{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<Range>& owned = level.axes[axis].owned;
    const auto second = std::ranges::find_if(owned.begin() + 1, owned.end(), &Range::size);
    position[axis] = second == owned.end() ? 0 : second - owned.begin();
  }
  return position;
}

/// For a dry run, by the factor that the default settings reach.
Index likely_cycles(const Plan& plan, const Goal& goal) {
  const double factor = plan.choices().variable || plan.choices().smoother != Smoother::sor ? 0.2 : 0.03;
  return std::clamp<Index>(std::llround(std::ceil(std::log(goal.tolerance) / std::log(factor))), 1,
                           goal.most_cycles);
}

Json describe_layout(const Plan& plan) {
  Json layout{{"grid", plan.for_user(plan.grid())},
              {"largest_block", plan.for_user(shape_of(plan.levels().front().owned({})))}};
  for (const LevelPlan& level : plan.levels()) {
    layout["levels"].push_back(fmt::to_string(fmt::join(plan.for_user(level.shape()), "x")));
    layout["ranks_on_levels"].push_back(volume(level.active_ranks()));
  }
  return layout;
}

}  // namespace

Index array_bytes(const Plan& plan, int threads) {
  std::set<Shape> positions;
  for (const LevelPlan& level : plan.levels()) positions.insert(inner_position(level));
  Index most = 0;
  for (const Shape& position : positions) most = std::max(most, values_at(plan, position, threads));
  return most * double_bytes;
}

std::vector<models::RegionModel> model_regions(const Plan& plan, Index cycles,
                                               const models::MultigridEffort& effort) {
  const Choices& choices = plan.choices();
  models::MultigridSetup setup{.grid = plan.grid(),
                               .variable = choices.variable,
                               .red_black = choices.smoother == Smoother::sor,
                               .sweeps = choices.sweeps,
                               .full = plan.method() == Method::fmg,
                               .conjugate_gradients = plan.method() == Method::cg,
                               .cycles = cycles,
                               .effort = effort};
  const auto& levels = plan.levels();
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const LevelPlan& level = levels[index];
    models::MultigridLevel& modelled = setup.levels.emplace_back();
    modelled = {.fused = level.fused, .gathers = level.gathers, .halo = halo_routes(level)};
    // With the coarser levels, which run between its two legs.
    modelled.working_set_bytes =
        fields_on(plan, index) * level_layout(plan, index, {}).size * double_bytes * 8 / 7;
    for (int a = 0; a < 3; ++a) {
      const LevelAxis& axis = level.axes[a];
      modelled.axes[a] = {axis.grid.cells, axis.periodic(), axis.coarsens,
                          axis.margin,     axis.owned,      axis.image};
    }
    if (index + 1 == levels.size()) break;
    modelled.margin = margin_routes(level);
    modelled.down = down_routes(level, levels[index + 1]);
    modelled.up = up_routes(level, levels[index + 1]);
  }
  return models::multigrid_regions(setup);
}

Forecast make_forecast(Json stated, const SolverOptions& options, const Plan& plan, const Progress* solve) {
  stated.update(options.parameters(plan));
  const Index cycles = likely_cycles(plan, options.goal());
  Forecast forecast{.parameters = std::move(stated),
                    .layout = describe_layout(plan),
                    .unknowns = volume(plan.problem().shape()),
                    .array_bytes = array_bytes(plan)};
  forecast.layout["assumed_cycles"] = cycles;
  if (solve != nullptr) {
    forecast.regions = model_regions(plan, solve->cycles(), solve->effort);
  } else {
    forecast.regions =
        model_regions(plan, cycles, {.true_residuals = 1, .ranges = plan.may_hide_errors() ? 1 : 0});
    forecast.assumptions = {fmt::format("The solve takes {} cycle{}.", cycles, cycles == 1 ? "" : "s")};
  }
  return forecast;
}

}  // namespace roofbeam::mg
