#include "miniapps/combi/grid_set.hpp"

#include <ranges>

namespace roofbeam::combi {

GridSet::GridSet(const Plan& plan, const Group& group, const Communicator& ranks, Profiler& profiler,
                 const Kernels& kernels, TaskGuard& guard, GridValues& values, bool has_sparse_grid)
    : seat_{plan.scheme(), group.parts, coordinates_of(group.parts, ranks.rank())},
      channel_{ranks, profiler},
      sparse_channel_{ranks, profiler},
      kernels_(kernels),
      shapes_(plan.scheme(), seat_.portion(), true) {
  std::vector<Field> fields;
  fields.reserve(group.grids.size());
  for (const int member : group.grids)
    fields.push_back(
        grids_.emplace_back(member, shapes_.grid(member), std::move(values[member]), seat_, channel_, guard)
            .field());
  grid_ghosts_ = {seat_, fields};
  if (!has_sparse_grid) return;

  for (const int member : plan.summed()) subspaces_.push_back(shapes_.subspace(member));
  sparse_grid_ = place_fields(subspaces_);
  channel_.idle = sparse_grid_.span();
  sparse_ghosts_ = {seat_, std::span(subspaces_).first(plan.exchanged())};
  std::vector<Surpluses> by_member(plan.scheme().levels().size());
  for (std::size_t i = 0; i < subspaces_.size(); ++i)
    by_member[plan.summed()[i]] = {subspaces_[i].values, true};
  for (const Grid& grid : grids_) {
    if (grid.field().size > 0) transforms_.push_back(plan_transform(grid, by_member));
  }
  for (Index i = 0; i < plan.exchanged(); ++i) {
    if (by_member[plan.summed()[i]].is_first)
      without_grid_.emplace_back(subspaces_[i].values, subspaces_[i].size);
  }
}

GridSet::Transform GridSet::plan_transform(const Grid& grid, std::vector<Surpluses>& by_member) {
  static constexpr std::array<Index, 1> one_slice{1};
  static const Waves only_slice{{{Visit{}}}};
  const Scheme& scheme = seat_.scheme;
  const Field& field = grid.field();
  Transform transform{.grid = &grid, .waves = &only_slice};
  for (const int axis : shapes_.order()) {
    const bool is_last = axis == shapes_.order().back();
    if (scheme.axes()[axis].finest == scheme.axes()[axis].coarsest && !is_last) continue;
    const AxisPoints& points = *field.points[axis];
    const bool is_innermost = transform.layers.empty();
    Waves& waves = visits_[&points];
    if (waves.empty())
      waves =
          is_innermost ? Waves{{points.by_level()}} : points.waves(is_last ? channel_.profiler.threads() : 1);
    transform.layers.push_back(
        {waves.front().front(), points.level_sizes(), field.strides[axis], points.is_regular()});
    if (!is_innermost) transform.waves = &waves;
  }
  if (transform.layers.size() == 1) transform.layers.push_back({{}, one_slice, 0});
  // The layers are in the order of the axes, and so are these.
  for (const int member : scheme.below(grid.member())) {
    transform.subspaces.push_back(by_member[member]);
    by_member[member].is_first = false;
    if (by_member[member].values != nullptr) transform.summed_values += shapes_.subspace(member).size;
  }
  return transform;
}

void GridSet::hierarchize(const std::vector<int>& coefficients) {
  const Region region(channel_.profiler, "hierarchize", Activity::compute);
  region.parallel([&](Worker& worker) {
    for (const std::span<double> subspace : without_grid_) {
      const Range mine = worker.share({0, std::ssize(subspace)});
      std::fill_n(subspace.begin() + mine.begin, mine.size(), 0);
    }
    for (const Transform& transform : transforms_) {
      const Sweep sweep = transform.sweep(coefficients[transform.grid->member()]);
      for (const auto& wave : *transform.waves) {
#pragma omp for
        for (const std::vector<Visit>& slices : wave)
          worker.count({.flops = kernels_.hierarchize(sweep, slices)});
      }
      if (worker.index() == 0)
        worker.count({.bytes = 2 * (transform.grid->field().size + transform.summed_values) * double_bytes});
    }
  });
}

void GridSet::dehierarchize(const std::function<bool(int)>& wanted) {
  const Region region(channel_.profiler, "dehierarchize", Activity::compute);
  region.parallel([&](Worker& worker) {
    // The last grids are the likeliest to be in the cache still.
    for (const Transform& transform : std::views::reverse(transforms_)) {
      if (!wanted(transform.grid->member())) continue;
      const Sweep sweep = transform.sweep(1);
      for (const auto& wave : std::views::reverse(*transform.waves)) {
#pragma omp for
        for (const std::vector<Visit>& slices : wave)
          worker.count({.flops = kernels_.dehierarchize(sweep, slices)});
      }
      if (worker.index() == 0)
        worker.count({.bytes = (2 * transform.grid->field().size + transform.summed_values) * double_bytes});
    }
  });
}

}  // namespace roofbeam::combi
