#include "miniapps/combi/cpu/threaded_sweeps.hpp"

#include <ranges>

namespace roofbeam::combi::cpu {
namespace {

Work work_of(const SweepCounts& effort) { return {effort.flops, effort.words * double_bytes}; }

}  // namespace

ThreadedSweeps::ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                               std::span<const FieldPart> subspaces)
    : kernels_(kernels) {
  std::vector<Surpluses> by_member(plan.scheme().levels().size());
  for (const FieldPart& subspace : subspaces) by_member[subspace.member] = {subspace.values, true};
  for (const FieldPart& grid : grids) {
    if (grid.size > 0) transforms_.push_back(plan_transform(plan, grid, by_member));
  }
  for (const FieldPart& subspace : subspaces.first(plan.exchanged())) {
    if (by_member[subspace.member].is_first) without_grid_.push_back(subspace.span());
  }
}

ThreadedSweeps::Transform ThreadedSweeps::plan_transform(const Plan& plan, const FieldPart& grid,
                                                         std::vector<Surpluses>& by_member) {
  static constexpr std::array<Index, 1> one_slice{1};
  const Scheme& scheme = plan.scheme();
  Transform transform{.grid = &grid};
  for (const int axis : *grid.order) {
    const bool is_last = axis == grid.order->back();
    if (scheme.axes()[axis].finest == scheme.axes()[axis].coarsest && !is_last) continue;
    const AxisPoints& points = *grid.points[axis];
    const bool is_innermost = transform.layers.empty();
    Waves& waves = visits_[&points];
    if (waves.empty())
      waves = is_innermost ? Waves{{by_level(points)}}
                           : children_first(points, is_last ? plan.target().threads : 1);
    transform.layers.push_back(
        {waves.front().front(), points.level_sizes(), grid.strides[axis], is_regular(points)});
    transform.waves = is_innermost ? &only_slice_ : &waves;
  }
  if (transform.layers.size() == 1) transform.layers.push_back({{}, one_slice, grid.size});
  // The layers are in the order of the axes, and so are these.
  for (const int member : scheme.below(grid.member)) {
    transform.subspaces.push_back(by_member[member]);
    by_member[member].is_first = false;
  }
  return transform;
}

std::optional<int> ThreadedSweeps::hierarchize(const Region& region, std::span<const int> coefficients,
                                               bool checks) {
  std::optional<int> spoilt;
  region.parallel([&](Worker& worker) {
    for (const std::span<double> subspace : without_grid_) {
      const Range mine = worker.share({0, std::ssize(subspace)});
      std::fill_n(subspace.begin() + mine.begin, mine.size(), 0);
    }
    for (const Transform& transform : transforms_) {
      const Sweep sweep = transform.sweep(coefficients[transform.grid->member]);
      bool is_finite = true;
      for (const auto& wave : *transform.waves) {
#pragma omp for
        for (const std::vector<Visit>& slices : wave)
          worker.count(work_of(kernels_.hierarchize(sweep, slices, checks ? &is_finite : nullptr)));
      }
      if (is_finite) continue;
#pragma omp critical(roofbeam_spoilt_grid)
      spoilt = transform.grid->member;
    }
  });
  return spoilt;
}

void ThreadedSweeps::dehierarchize(const Region& region, const std::vector<bool>& wanted) {
  region.parallel([&](Worker& worker) {
    // The last grids are the likeliest to be in the cache still.
    for (const Transform& transform : std::views::reverse(transforms_)) {
      if (!wanted[transform.grid->member]) continue;
      const Sweep sweep = transform.sweep(1);
      for (const auto& wave : std::views::reverse(*transform.waves)) {
#pragma omp for
        for (const std::vector<Visit>& slices : wave)
          worker.count(work_of(kernels_.dehierarchize(sweep, slices)));
      }
    }
  });
}

}  // namespace roofbeam::combi::cpu
