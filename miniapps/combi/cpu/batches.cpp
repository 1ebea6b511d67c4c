#include "miniapps/combi/cpu/batches.hpp"

#include <bit>
#include <ranges>
#include <set>

#include "common/parallel/loops.hpp"
#include "miniapps/combi/plan/row_axes.hpp"

namespace roofbeam::combi::cpu {
namespace {

const AxisPoints& points_inside(const FieldPart& grid, std::size_t outer_axes) {
  return *grid.points[(*grid.order)[grid.order->size() - 1 - outer_axes]];
}

/// The task's share of the values of some slices, which count through the grids and then along the slices.
std::vector<Batch> share_of_values(const SweepTask& task, std::span<const Batch> batches) {
  std::vector<Batch> shares;
  const auto values_of = [](const Batch& batch) {
    return std::ssize(batch.slices.visits) * batch.slices.width;
  };
  for_each_share(batches, values_of, {task.first_value, task.first_value + task.values},
                 [&](Batch batch, Range its) {
                   const Index slices = std::ssize(batch.slices.visits);
                   batch.slices.values += its.begin / slices;
                   batch.slices.width = its.end / slices - its.begin / slices;
                   if (batch.slices.width > 0) shares.push_back(batch);
                 });
  return shares;
}

}  // namespace

BatchPlanner::BatchPlanner(const Plan& plan, std::span<const FieldPart> grids,
                           std::span<const FieldPart> subspaces)
    : plan_(plan) {
  std::vector<Surpluses> by_member(plan.scheme().levels().size());
  for (const FieldPart& subspace : subspaces) by_member[subspace.member] = {subspace.values, true};
  for (const FieldPart& grid : grids) {
    if (grid.size > 0) transforms_[grid.member].grid = &grid;
  }
  for (auto& [member, transform] : transforms_) {
    // The layers are in the order of the axes, and so are these.
    for (const int subspace : plan.scheme().below(member)) {
      transform.subspaces.push_back(by_member[subspace]);
      by_member[subspace].is_first = false;
    }
  }
  for (const FieldPart& subspace : subspaces.first(plan.exchanged())) {
    if (by_member[subspace.member].is_first) without_grid_.push_back(subspace.span());
  }
}

std::ranges::subrange<BatchPlanner::Transforms::iterator> BatchPlanner::transforms_of(const SweepTask& task) {
  if (task.member == SweepTask::every_grid) return transforms_;
  return {transforms_.lower_bound(task.member), transforms_.upper_bound(task.member)};
}

BatchPlanner::Division BatchPlanner::divide(const Transform& transform, std::size_t outer_axes) {
  const FieldPart& grid = *transform.grid;
  std::vector<const AxisPoints*> points;
  std::vector<HeldAxis> held;
  for (const int axis : *grid.order) {
    points.push_back(grid.points[axis]);
    held.push_back({points.back()->size(), points.back()->levels().size() > 1});
  }
  if (has_slices(plan_.scheme())) held.resize(held.size() - 1 - outer_axes);
  const Range row = row_axes(held);
  const auto stride_at = [&](Index place) {
    return place < std::ssize(points) ? grid.strides[(*grid.order)[place]] : grid.size;
  };
  std::vector key(points.begin(), points.begin() + row.end);
  const auto lists = rows_.try_emplace(std::move(key), std::span(points).subspan(row.begin, row.size()),
                                       stride_at(row.begin));
  std::vector<Layer> layers;
  for (Index place = row.end; place < std::ssize(points); ++place) {
    std::vector<Visit>& visits = visits_[points[place]];
    if (visits.empty()) visits = children_first(*points[place]);
    layers.push_back({visits, points[place]->level_sizes(), stride_at(place)});
  }
  static constexpr std::array<Visit, 1> only_slice{};
  static constexpr std::array<Index, 1> only_level{1};
  if (layers.empty()) layers.push_back({only_slice, only_level, grid.size});
  const Sweep sweep{lists.first->second.row(), layers, transform.subspaces};
  return {std::move(layers), sweep};
}

void BatchPlanner::prepare(Transform& transform, const SweepTask& task) {
  const std::size_t outer_axes = task.outer.size();
  if (!transform.divisions.contains(outer_axes))
    transform.divisions.emplace(outer_axes, divide(transform, outer_axes));
  if (task.kind == SweepTask::Kind::whole) return;
  const AxisPoints* points = &points_inside(*transform.grid, outer_axes);
  cut_axes_.try_emplace({points, task.spacing}, *points, visits_.at(points), task.spacing);
}

Batch BatchPlanner::batch_of(const Transform& transform, const SweepTask& task) const {
  const FieldPart& grid = *transform.grid;
  const Sweep& sweep = transform.divisions.at(task.outer.size()).sweep;
  Slices slices{.values = grid.values, .layer = to_int(sweep.layers.size()) - 1};
  for (std::size_t depth = 0; depth < task.outer.size(); ++depth) {
    const AxisPoints& points = points_inside(grid, depth);
    if (points.axis().level_of(task.outer[depth]) >= points.levels().end) return {};
    const Layer& layer = sweep.layers[slices.layer--];
    const Visit point = visit_at(points, task.outer[depth]);
    slices.values += point.at * layer.stride;
    slices.place = slices.place.inside(layer, point);
  }
  slices.width = sweep.layers[slices.layer].stride;
  slices.have_parents = task.kind != SweepTask::Kind::cut;
  slices.visits = sweep.layers[slices.layer].visits;
  if (task.kind != SweepTask::Kind::whole)
    slices.visits = cut_axes_.at({&points_inside(grid, task.outer.size()), task.spacing}).visits_of(task);
  return {&sweep, slices, {}, grid.member};
}

std::vector<Batch> BatchPlanner::in_tiles(const SweepTask& task, std::span<const Batch> batches) const {
  // Of one grid at a time, unless a slice is larger. The rest of the cache is for the sparse grid.
  // A small task has several batches too, so that each can fetch the next.
  const Index values_in_a_batch =
      std::min(plan_.target().core_cache_bytes / 4 / double_bytes, std::max<Index>(1024, task.values / 8));
  const Index tiles = ceil_div(task.values / std::ssize(batches), values_in_a_batch);
  if (tiles <= 1 || !has_slices(plan_.scheme())) return {batches.begin(), batches.end()};
  std::map<Index, std::vector<Batch>> by_tile;
  for (Batch batch : batches) {
    const AxisPoints& points = points_inside(*transforms_.at(batch.member).grid, task.outer.size());
    const Index cells = std::max<Index>(1, common_part(task.indices, points.own()).size() / tiles);
    const auto tile_cells = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(cells)));
    const auto tile_of = [&](const Visit& point) { return (support(points, point).end - 1) / tile_cells; };
    for (std::span rest = batch.slices.visits; !rest.empty();) {
      const Index tile = tile_of(rest.front());
      const auto end = std::ranges::find_if(rest, [&](const Visit& point) { return tile_of(point) != tile; });
      batch.slices.visits = {rest.begin(), end};
      by_tile[tile].push_back(batch);
      rest = {end, rest.end()};
    }
  }
  std::vector<Batch> tiled;
  for (const auto& [tile, of_tile] : by_tile) tiled.insert(tiled.end(), of_tile.begin(), of_tile.end());
  return tiled;
}

std::span<const double> BatchPlanner::first_touched(const Batch& batch, bool is_inverse) const {
  // More would leave the caches before their turn.
  const Index most_bytes = std::min(4 * plan_.target().core_cache_bytes, plan_.target().last_cache_share());
  const Layer& layer = batch.sweep->layers[batch.slices.layer];
  const auto values = [&](Index first, Index last) {
    const Index size = (last + 1 - first) * layer.stride;
    return std::span<const double>(batch.slices.values + first * layer.stride,
                                   size * double_bytes <= most_bytes ? size : 0);
  };
  const std::span slices = batch.slices.visits;
  if (!batch.slices.have_parents) return values(slices.front().at, slices.front().at);
  // The coarser slices lie between the finest, or have been their parents before.
  const auto is_finest = [&](const Visit& point) { return point.level + 1 == std::ssize(layer.level_sizes); };
  const auto first = std::ranges::find_if(slices, is_finest);
  if (first == slices.end()) return {};
  const Visit& last = *std::ranges::find_if(std::views::reverse(slices), is_finest);
  return is_inverse ? values(first->left, std::max(first->at, last.at))
                    : values(first->at, std::max({first->at, last.at, last.right}));
}

std::vector<std::vector<Batch>> BatchPlanner::batches_of(const SweepSchedule& schedule) {
  std::set<std::tuple<int, std::size_t, Index>> prepared;
  for (const SweepTask& task : schedule.tasks) {
    if (!prepared.emplace(task.member, task.outer.size(), task.spacing).second) continue;
    for (auto& [member, transform] : transforms_of(task)) prepare(transform, task);
  }
  constexpr Index tasks_for_a_thread = 8;
  std::vector<std::vector<Batch>> by_task(schedule.tasks.size());
  share_among_threads(std::ssize(by_task), tasks_for_a_thread, [&](Range numbers, int /*thread*/) {
    for (Index number = numbers.begin; number < numbers.end; ++number) {
      const SweepTask& task = schedule.tasks[number];
      std::vector<Batch> of_grids;
      for (const auto& [member, transform] : transforms_of(task)) {
        if (const Batch batch = batch_of(transform, task); !batch.slices.visits.empty())
          of_grids.push_back(batch);
      }
      std::vector<Batch>& batches = by_task[number];
      if (task.kind == SweepTask::Kind::parents) {
        batches = share_of_values(task, of_grids);
        continue;
      }
      batches = in_tiles(task, of_grids);
      for (Batch& batch : batches) batch.first_touched = first_touched(batch, schedule.is_inverse);
      if (schedule.is_inverse) std::ranges::reverse(batches);
    }
  });
  return by_task;
}

}  // namespace roofbeam::combi::cpu
