#include "miniapps/mg/model/tile_sums.hpp"

#include <algorithm>
#include <map>

#include "miniapps/mg/plan/blocking.hpp"
#include "miniapps/mg/plan/tiling.hpp"

namespace roofbeam::mg {
namespace {

/// How many ranks have a box of each shape. There are only a few shapes, and the last is the largest.
std::map<Shape, Index> ranks_by_shape(const LevelPlan& level) {
  std::array<std::map<Index, Index>, 3> sides;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Range own : level.axes[axis].owned) {
      if (!own.empty()) ++sides[axis][own.size()];
    }
  }
  std::map<Shape, Index> ranks;
  for (const auto& [x, along_x] : sides[0]) {
    for (const auto& [y, along_y] : sides[1]) {
      for (const auto& [z, along_z] : sides[2]) ranks[{x, y, z}] = along_x * along_y * along_z;
    }
  }
  return ranks;
}

/// At the seams and between the strips of one leg.
Index bytes_fetched_again(const Shape& cells, Index lag, int threads, const Blocking& blocking) {
  const Tiling tiling(cells, lag, threads);
  if (tiling.goes_step_by_step()) return volume(cells) * lag * blocking.half_sweep_bytes();
  const Index cuts = 2 * (tiling.columns() - 1) + tiling.columns() * (tiling.strips(blocking.strip_rows) - 1);
  const Index rows = (cells[0] + 2 * (tiling.slabs() - 1) * lag) * (cells[1] + cuts * lag);
  return (rows * cells[2] - volume(cells)) * blocking.leg_bytes;
}

}  // namespace

Load fetched_again(const Plan& plan, const LevelPlan& level, std::span<const LaggedPasses> legs) {
  Load load;
  for (const auto& [cells, ranks] : ranks_by_shape(level)) {
    const Blocking blocking(plan, level, cells);
    load.busiest = {};
    for (const auto& [calls, lag] : legs)
      load.busiest.bytes += calls * bytes_fetched_again(cells, lag, plan.target().threads, blocking);
    load.total += ranks * load.busiest;
  }
  return load;
}

void model_threads(const Plan& plan, const LevelPlan& level, std::span<const LaggedPasses> passes,
                   models::RegionModel& region) {
  const Shape cells = ranks_by_shape(level).rbegin()->first;
  ThreadPhases phases(plan.target().threads);
  for (const auto& [calls, lag] : passes) {
    const Tiling tiling(cells, lag, plan.target().threads);
    phases.add(real(calls * cells[0] * cells[1]), real(calls * tiling.longest_share()));
    region.meetings += calls * tiling.meetings();
  }
  region.thread_use = phases.thread_use();
}

}  // namespace roofbeam::mg
