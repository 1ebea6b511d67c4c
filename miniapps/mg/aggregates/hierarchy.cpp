// The K-cycle: on every level, two steps of conjugate gradients, each preconditioned by a cycle over the
// next.

#include "miniapps/mg/aggregates/hierarchy.hpp"

namespace roofbeam::mg::aggregates {
namespace {

/// A constant on each aggregate has more energy than the smooth error that it stands for, and comes out
/// short.
constexpr float graph_overcorrection = 1.2F;

}  // namespace

const float* GraphHierarchy::correct(std::size_t depth, const float* residual) {
  const Level& level = levels_[depth];
  const SlicedGraph& graph = level.graph;
  if (!level.to_holder) {
    run(level, "restrict", task::SumChildren{level.from_above, residual, graph.b.data()});
    solve(depth);
    return graph.x.data();
  }
  const auto& [given, taken] = *level.to_holder;
  float* const carried = level.carried.data();
  run(level, "restrict", task::SumChildren{level.from_above, residual, carried});
  {
    const Region region(place_.profiler, level.name);
    given.exchange_for(taken, carried, graph.b.data(), place_, exchange_);
  }
  if (level.is_held) solve(depth);
  const Region region(place_.profiler, level.name);
  taken.exchange_for(given, graph.x.data(), carried, place_, exchange_);
  return carried;
}

/// x from b, which is overwritten.
void GraphHierarchy::solve(std::size_t depth) {
  const Level& level = levels_[depth];
  const SlicedGraph& graph = level.graph;
  if (depth + 1 == levels_.size()) {
    run(level, "solve", task::SolveLast{graph, eliminated_.data()});
    return;
  }
  cycle(depth, graph.x.data(), std::nullopt);
  if (!census_[depth + 1].cycles_twice) return;

  fill_ghosts(level, graph.x.data());
  Yield first = run(level, "apply", task::Multiply{graph});
  sum_over_holders(level, std::span(first.sums).first(2));
  const double per_x_energy = first.sums[0] > 0 ? 1 / first.sums[0] : 0;
  const auto alpha = static_cast<float>(first.sums[1] * per_x_energy);
  cycle(depth, graph.y.data(), alpha);

  fill_ghosts(level, graph.y.data());
  Yield second = run(level, "apply", task::MeasureSecond{graph});
  sum_over_holders(level, second.sums);
  const auto [y_energy, overlap, y_source] = second.sums;
  // What is left of a y that is nearly x is mostly rounding.
  const double own_energy = y_energy - overlap * overlap * per_x_energy;
  const double of_y = own_energy > 1e-4 * y_energy ? y_source / own_energy : 0;
  run(level, "apply",
      task::Blend{graph, static_cast<float>(alpha - of_y * overlap * per_x_energy),
                  static_cast<float>(of_y)});
}

void GraphHierarchy::cycle(std::size_t depth, float* x, std::optional<float> alpha) {
  const Level& level = levels_[depth];
  const SlicedGraph& graph = level.graph;
  run(level, "smooth", task::SweepForward{graph, x, alpha});
  fill_ghosts(level, x);
  run(level, "smooth", task::FindLeft{graph, x});
  const float* const coarse = correct(depth + 1, x + graph.stale);
  run(level, "interpolate", task::AddParents{graph, x, transfer(depth + 1), coarse, graph_overcorrection});
  fill_ghosts(level, x, graph.stale);
  run(level, "smooth", task::SweepBackward{graph, x});
}

Yield GraphHierarchy::run(const Level& level, std::string_view region, const LevelTask& task) const {
  const Region of_level(place_.profiler, level.name);
  return place_.run(region, task);
}

void GraphHierarchy::fill_ghosts(const Level& level, float* x, Index half) {
  if (!level.halo) return;
  const Region region(place_.profiler, level.name);
  level.halo->out.exchange_for(level.halo->in, x, x + half + level.graph.first_ghost(), place_, exchange_);
}

void GraphHierarchy::sum_over_holders(const Level& level, std::span<double> values) const {
  if (level.holders == nullptr) return;
  const Region region(place_.profiler, level.name);
  place_.reduce(*level.holders, values);
}

}  // namespace roofbeam::mg::aggregates
