#include "miniapps/combi/cpu/threaded_sweeps.hpp"

#include "miniapps/combi/cpu/look_ahead.hpp"

namespace roofbeam::combi::cpu {
namespace {

Work work_of(const SweepCounts& effort) { return {effort.flops, effort.words * double_bytes}; }

RunWithParents run_of(const Batch& batch, std::size_t turn, bool is_inverse) {
  const auto& [values, place, visits, width, layer, have_parents] = batch.slices;
  const Visit& point = visits[is_inverse ? visits.size() - 1 - turn : turn];
  const Index stride = batch.sweep->layers[layer].stride;
  return {values + point.at * stride, values + point.left * stride, values + point.right * stride, width};
}

/// `transform` gets a batch and what to fetch meanwhile. Only the grids that are `wanted` take part.
template <class Wanted, class Transform>
Work perform(const Kernels& kernels, const SweepSchedule& schedule, Index task,
             std::span<const Batch> batches, const Wanted& wanted, const Transform& transform) {
  const bool is_inverse = schedule.is_inverse;
  Work work;
  LookAhead look_ahead(batches);
  for (std::size_t i = 0; i < batches.size(); ++i) {
    const Batch& batch = batches[i];
    const std::span<const double> ahead = look_ahead.before(i);
    if (!wanted(batch.member)) continue;
    if (schedule.tasks[task].kind != SweepTask::Kind::parents) {
      work += work_of(transform(batch, ahead));
      continue;
    }
    for (std::size_t turn = 0; turn < batch.slices.visits.size(); ++turn) {
      RunWithParents next;
      if (turn + 1 < batch.slices.visits.size()) {
        next = run_of(batch, turn + 1, is_inverse);
      } else if (i + 1 < batches.size()) {
        next = run_of(batches[i + 1], 0, is_inverse);
      }
      work +=
          work_of(kernels.take_in_parents(run_of(batch, turn, is_inverse), is_inverse ? 0.5 : -0.5, next));
    }
  }
  return work;
}

}  // namespace

ThreadedSweeps::ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                               std::span<const FieldPart> subspaces)
    : ThreadedSweeps(kernels, plan, grids, subspaces, schedules_for(plan, grids)) {}

ThreadedSweeps::ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                               std::span<const FieldPart> subspaces, SweepSchedules schedules)
    : kernels_(kernels),
      planner_(plan, grids, subspaces),
      upward_(std::move(schedules.hierarchize)),
      downward_(std::move(schedules.dehierarchize)),
      upward_batches_(planner_.batches_of(upward_.schedule())),
      downward_batches_(planner_.batches_of(downward_.schedule())) {}

SweepSchedules ThreadedSweeps::schedules_for(const Plan& plan, std::span<const FieldPart> grids) {
  if (grids.empty()) return {};
  Portion portion;
  for (const AxisPoints* points : grids.front().points) portion.push_back(points->own());
  std::vector<int> members;
  for (const FieldPart& grid : grids) members.push_back(grid.member);
  return schedule_sweeps(plan.scheme(), portion, members, plan.target());
}

std::optional<int> ThreadedSweeps::hierarchize(const Region& region, std::span<const int> coefficients,
                                               bool checks) {
  std::optional<int> spoilt;
  SpinLock for_spoilt;
  const auto clear_subspaces = [&](Worker& worker) {
    for (const std::span<double> subspace : planner_.without_grid()) {
      const Range mine = worker.share({0, std::ssize(subspace)});
      std::fill_n(subspace.begin() + mine.begin, mine.size(), 0);
    }
  };
  const auto transform = [&](const Batch& batch, std::span<const double> ahead) {
    bool is_finite = true;
    const SweepCounts counts = kernels_.hierarchize(
        *batch.sweep, batch.slices, ahead, coefficients[batch.member], checks ? &is_finite : nullptr);
    if (!is_finite) {
      const std::scoped_lock lock(for_spoilt);
      spoilt = std::max(spoilt.value_or(batch.member), batch.member);
    }
    return counts;
  };
  const auto is_wanted = [](int /*member*/) { return true; };
  upward_.run(region, clear_subspaces, [&](Worker& worker, Index task) {
    worker.count(perform(kernels_, upward_.schedule(), task, upward_batches_[task], is_wanted, transform));
  });
  return spoilt;
}

void ThreadedSweeps::dehierarchize(const Region& region, const std::vector<bool>& wanted) {
  const auto transform = [&](const Batch& batch, std::span<const double> ahead) {
    return kernels_.dehierarchize(*batch.sweep, batch.slices, ahead);
  };
  const auto is_wanted = [&](int member) { return wanted[member]; };
  const auto prepare_nothing = [](Worker& /*worker*/) {};
  downward_.run(region, prepare_nothing, [&](Worker& worker, Index task) {
    worker.count(
        perform(kernels_, downward_.schedule(), task, downward_batches_[task], is_wanted, transform));
  });
}

}  // namespace roofbeam::combi::cpu
