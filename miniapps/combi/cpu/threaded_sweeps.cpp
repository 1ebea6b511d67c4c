#include "miniapps/combi/cpu/threaded_sweeps.hpp"

#include <ranges>

#include "miniapps/combi/plan/row_axes.hpp"

namespace roofbeam::combi::cpu {
namespace {

/// The slices that a thread takes of one grid at a time hold about this many values, unless one is larger.
constexpr Index values_in_a_batch = 1 << 15;
/// More would leave the caches before their turn.
constexpr Index most_fetched_values = 1 << 19;

Work work_of(const SweepCounts& effort) { return {effort.flops, effort.words * double_bytes}; }

}  // namespace

ThreadedSweeps::ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                               std::span<const FieldPart> subspaces)
    : kernels_(kernels) {
  std::vector<Surpluses> by_member(plan.scheme().levels().size());
  for (const FieldPart& subspace : subspaces) by_member[subspace.member] = {subspace.values, true};
  // In the order of the index set the coefficients alternate, so the sums stay small and round less.
  std::map<int, const FieldPart*> in_order;
  for (const FieldPart& grid : grids) {
    if (grid.size > 0) in_order[grid.member] = &grid;
  }
  for (const auto& [member, grid] : in_order)
    transforms_.push_back(plan_transform(plan.scheme(), *grid, by_member));
  for (const FieldPart& subspace : subspaces.first(plan.exchanged())) {
    if (by_member[subspace.member].is_first) without_grid_.push_back(subspace.span());
  }
  if (!transforms_.empty()) plan_waves(plan);
}

ThreadedSweeps::Transform ThreadedSweeps::plan_transform(const Scheme& scheme, const FieldPart& grid,
                                                         std::vector<Surpluses>& by_member) {
  std::vector<const AxisPoints*> points;
  std::vector<HeldAxis> of_slice;
  for (const int axis : *grid.order) {
    points.push_back(grid.points[axis]);
    of_slice.push_back({points.back()->size(), points.back()->levels().size() > 1});
  }
  if (has_slices(scheme)) of_slice.pop_back();
  const Range row = row_axes(of_slice);
  const auto stride_at = [&](Index place) {
    return place < std::ssize(points) ? grid.strides[(*grid.order)[place]] : grid.size;
  };
  const auto lists =
      rows_.try_emplace({points.begin(), points.begin() + row.end},
                        std::span(points).subspan(row.begin, row.size()), stride_at(row.begin));
  Transform transform{.grid = &grid, .row = lists.first->second.row()};
  for (Index place = row.end; place < std::ssize(points); ++place) {
    std::vector<Visit>& visits = visits_[points[place]];
    if (visits.empty()) visits = children_first(*points[place]);
    transform.layers.push_back({visits, points[place]->level_sizes(), stride_at(place)});
  }
  static constexpr std::array<Visit, 1> only_slice{};
  static constexpr std::array<Index, 1> only_level{1};
  if (transform.layers.empty()) transform.layers.push_back({only_slice, only_level, grid.size});
  // The layers are in the order of the axes, and so are these.
  for (const int member : scheme.below(grid.member)) {
    transform.subspaces.push_back(by_member[member]);
    by_member[member].is_first = false;
  }
  return transform;
}

ThreadedSweeps::Batch ThreadedSweeps::batch_of(const Transform& transform, std::span<const Visit> slices) {
  const Layer& layer = transform.layers.back();
  const auto values = [&](Index first, Index last) {
    const Index size = (last + 1 - first) * layer.stride;
    return transform.grid->span().subspan(first * layer.stride, size <= most_fetched_values ? size : 0);
  };
  // The coarser slices lie between the finest, or have been their parents before.
  const auto is_finest = [&](const Visit& point) { return point.level + 1 == std::ssize(layer.level_sizes); };
  const auto first = std::ranges::find_if(slices, is_finest);
  if (first == slices.end()) return {&transform, slices};
  const Visit& last = *std::ranges::find_if(std::views::reverse(slices), is_finest);
  return {&transform, slices, values(first->at, std::max({first->at, last.at, last.right})),
          values(first->left, std::max(first->at, last.at))};
}

void ThreadedSweeps::plan_waves(const Plan& plan) {
  const FieldPart& any = *transforms_.front().grid;
  const int axis = any.order->back();
  Index values = 0;
  for (const Transform& transform : transforms_) values += transform.grid->size;
  const SliceTurns turns(any.points[axis]->own(), plan.target().threads,
                         values / std::ssize(transforms_) / values_in_a_batch);
  const bool is_sliced = has_slices(plan.scheme());
  std::map<SliceTurn, std::vector<Batch>> by_turn;
  for (const Transform& transform : transforms_) {
    const auto turn_of = [&](const Visit& point) {
      return is_sliced ? turns.of(*transform.grid->points[axis], point) : SliceTurn{};
    };
    for (std::span rest = transform.layers.back().visits; !rest.empty();) {
      const SliceTurn turn = turn_of(rest.front());
      const auto end = std::ranges::find_if(rest, [&](const Visit& point) { return turn_of(point) != turn; });
      by_turn[turn].push_back(batch_of(transform, {rest.begin(), end}));
      rest = {end, rest.end()};
    }
  }
  SliceTurn before{.wave = -1};
  for (const auto& [turn, batches] : by_turn) {
    if (turn.wave != before.wave) waves_.emplace_back();
    if (turn.wave != before.wave || turn.list != before.list) waves_.back().emplace_back();
    std::ranges::copy(batches, std::back_inserter(waves_.back().back()));
    before = turn;
  }
}

std::optional<int> ThreadedSweeps::hierarchize(const Region& region, std::span<const int> coefficients,
                                               bool checks) {
  std::optional<int> spoilt;
  region.parallel([&](Worker& worker) {
    for (const std::span<double> subspace : without_grid_) {
      const Range mine = worker.share({0, std::ssize(subspace)});
      std::fill_n(subspace.begin() + mine.begin, mine.size(), 0);
    }
    const auto transform = [&](const Batch& batch, std::span<const double> ahead) {
      const int member = batch.transform->grid->member;
      bool is_finite = true;
      worker.count(work_of(kernels_.hierarchize(batch.transform->sweep(coefficients[member], ahead),
                                                batch.slices, checks ? &is_finite : nullptr)));
      if (is_finite) return;
#pragma omp critical(roofbeam_spoilt_grid)
      spoilt = std::max(spoilt.value_or(member), member);
    };
    for (const auto& wave : waves_) {
#pragma omp for
      for (const std::vector<Batch>& list : wave) {
        for (std::size_t i = 0; i < list.size(); ++i)
          transform(list[i], i + 1 < list.size() ? list[i + 1].first_read : std::span<const double>());
      }
    }
  });
  return spoilt;
}

void ThreadedSweeps::dehierarchize(const Region& region, const std::vector<bool>& wanted) {
  region.parallel([&](Worker& worker) {
    const auto transform = [&](const Batch& batch, std::span<const double> ahead) {
      if (wanted[batch.transform->grid->member])
        worker.count(work_of(kernels_.dehierarchize(batch.transform->sweep(1, ahead), batch.slices)));
    };
    for (const auto& wave : std::views::reverse(waves_)) {
#pragma omp for
      for (const std::vector<Batch>& list : wave) {
        for (Index i = std::ssize(list) - 1; i >= 0; --i)
          transform(list[i], i > 0 ? list[i - 1].first_written : std::span<const double>());
      }
    }
  });
}

}  // namespace roofbeam::combi::cpu
