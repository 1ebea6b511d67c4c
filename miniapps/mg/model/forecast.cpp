#include "miniapps/mg/model/forecast.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "miniapps/mg/aggregates/model/regions.hpp"
#include "miniapps/mg/aggregates/model/typical.hpp"
#include "miniapps/mg/aggregates/plan/holders.hpp"
#include "miniapps/mg/plan/couplings.hpp"
#include "miniapps/mg/plan/routes.hpp"

namespace roofbeam::mg {
namespace {

/// What one exchange along these routes sends and receives.
Index parcel_values(const std::vector<HaloRoute>& routes, const Shape& position) {
  Index values = 0;
  for (const HaloRoute& route : routes) {
    for (const auto& parcels : {parcels_from(route, position), parcels_to(route, position)}) {
      for (const CellParcel& parcel : parcels) values += parcel.peer == position ? 0 : parcel.values();
    }
  }
  return values;
}

/// All exchanges use the same room. Within a node, a second slot for what is sent takes the place of what is
/// received.
Index post_bytes_at(const Plan& plan, const Shape& position) {
  const auto& levels = plan.levels();
  Index most = plan.is_mixed() ? parcel_values(face_routes(levels.front()), position) * double_bytes : 0;
  for (std::size_t index = 0; index + 1 < levels.size(); ++index) {
    const LevelPlan& level = levels[index];
    for (const auto& routes : {halo_routes(level), margin_routes(level),
                               down_routes(level, levels[index + 1]), up_routes(level, levels[index + 1])}) {
      most = std::max(most, parcel_values(routes, position) * plan.value_bytes());
    }
  }
  return most;
}

/// The weights of a transfer that makes these cells. Like all tables, they matter only in a thin box.
Index transfer_values(const FieldLayout& result) {
  const Shape sides = shape_of(result.stored);
  return 3 * (sides[0] + sides[1] + sides[2] + result.row_pitch);
}

Index values_at(const Plan& plan, const Shape& position) {
  const auto& levels = plan.levels();
  const FieldLayout finest = level_layout(plan, 0, position);
  Index values = plan.target().threads * finest.row_pitch + (plan.may_hide_errors() ? 2 * finest.size : 0);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const LevelPlan& level = levels[index];
    const FieldLayout layout = level_layout(plan, index, position);
    const Index row_tables = 1 + (plan.choices().variable ? 0 : 2 * std::ssize(kinds_of_rows(level)));
    values += fields_on(plan, index) * layout.size + row_tables * layout.row_pitch;
    if (index + 1 == levels.size()) break;
    const FieldLayout image = image_layout(plan, index, position);
    values += transfer_values(layout) + transfer_values(image) + (level.gathers ? 2 * image.size : 0);
  }
  return values;
}

/// A mixed plan's u and f in double, and their tables.
Index outer_bytes_at(const Plan& plan, const Shape& position) {
  if (!plan.is_mixed()) return 0;
  const LevelPlan& finest = plan.levels().front();
  const FieldLayout layout = outer_layout(plan, position);
  return (2 * layout.size + (1 + 2 * std::ssize(kinds_of_rows(finest))) * layout.row_pitch) * double_bytes;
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
              {"idle_ranks", plan.idle_ranks()},
              {"largest_block", plan.for_user(shape_of(plan.levels().front().owned({})))}};
  if (plan.coarsening() == Coarsening::aggregates) return layout;
  for (const LevelPlan& level : plan.levels()) {
    layout["levels"].push_back(fmt::to_string(fmt::join(plan.for_user(level.shape()), "x")));
    layout["ranks_on_levels"].push_back(volume(level.active_ranks()));
  }
  return layout;
}

}  // namespace

Index array_bytes(const Plan& plan) {
  if (plan.coarsening() == Coarsening::aggregates)
    return aggregates::array_bytes(plan, aggregates::typical_census(plan));
  std::set<Shape> positions;
  for (const LevelPlan& level : plan.levels()) positions.insert(inner_position(level));
  Index most = 0;
  for (const Shape& position : positions)
    most = std::max(most, values_at(plan, position) * plan.value_bytes() + outer_bytes_at(plan, position) +
                              post_bytes_at(plan, position));
  return most;
}

void revise_forecast(Forecast& forecast, const Plan& plan, Index cycles, const Effort& effort) {
  forecast.regions = model_regions(plan, cycles, effort);
  if (plan.coarsening() == Coarsening::boxes) return;
  Json levels;
  Json ranks;
  for (const aggregates::LevelCensus& level : effort.census) {
    levels.push_back(std::to_string(level.total[aggregates::Quantity::nodes]));
    ranks.push_back(volume(aggregates::Holders(plan, level.spacing).shape()));
  }
  forecast.layout.update(Json{{"levels", levels}, {"ranks_on_levels", ranks}});
}

void model_coarsening(Forecast& forecast, const Plan& plan, const aggregates::Census& census) {
  if (plan.coarsening() == Coarsening::boxes) return;
  for (models::RegionModel& region : aggregates::model_set_up(census, plan.target().threads, "set_up")) {
    std::erase_if(forecast.outside,
                  [&](const models::OutsideModel& old) { return old.region.path == region.path; });
    forecast.outside.push_back({models::RunPart::set_up, std::move(region)});
  }
}

Forecast make_forecast(const Plan& plan, const SolverOptions& options, Json stated, const Progress* solve) {
  stated.update(options.parameters(plan));
  const Index cycles = likely_cycles(plan, options.goal());
  Forecast forecast{.parameters = std::move(stated),
                    .layout = describe_layout(plan),
                    .unknowns = volume(plan.problem().shape())};
  (plan.target().is_gpu() ? forecast.gpu_bytes : forecast.array_bytes) = array_bytes(plan);
  forecast.layout["assumed_cycles"] = cycles;
  if (solve != nullptr) {
    revise_forecast(forecast, plan, solve->cycles(), solve->effort);
  } else {
    revise_forecast(forecast, plan, cycles, likely_effort(plan, cycles));
    forecast.assumptions = {fmt::format("The solve takes {} cycle{}.", cycles, cycles == 1 ? "" : "s")};
    if (plan.coarsening() == Coarsening::aggregates)
      forecast.assumptions.emplace_back("The levels coarsen as they do for a rough coefficient.");
  }
  return forecast;
}

}  // namespace roofbeam::mg
