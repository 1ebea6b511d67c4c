#include "miniapps/combi/plan/sweep_schedule.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "common/base/thread_bound.hpp"
#include "miniapps/combi/plan/field_part.hpp"
#include "miniapps/combi/plan/row_axes.hpp"

namespace roofbeam::combi {
namespace {

/// A grid, and the values that the rank holds of it at one point of the outer axes.
struct GridShare {
  int member;
  Index values;
};

/// The grids at one point of the outer axes.
struct CutProblem {
  std::vector<GridShare> grids;
  SweepTask pattern;  ///< What its tasks have in common.
};

class SweepScheduler {
 public:
  SweepScheduler(const Scheme& scheme, const Portion& portion, Index grain, int threads)
      : scheme_(scheme), portion_(portion), grain_(grain), threads_(threads), order_(memory_order(scheme)) {}

  /// `member` names the only one of the grids, or is `every_grid`.
  void add(std::vector<GridShare> grids, int member, Index values) {
    const CutProblem all{std::move(grids), {.member = member}};
    if (values > grain_ && has_slices(scheme_)) {
      cut(all);
    } else {
      SweepTask task = all.pattern;
      task.indices = scheme_.axes()[order_.back()].whole();
      task.values = values;
      tasks_.push_back({std::move(task), 0});
    }
  }

  /// Stage follows stage, so that what a task waits for is long done. The very last tasks are the smallest.
  SweepSchedule finish(bool is_inverse) {
    // Grids that are taken apart meet the same part of the sparse grid at the same time.
    std::ranges::stable_sort(tasks_, {}, [](const Placed& placed) {
      const SweepTask& task = placed.task;
      return std::pair(placed.stage, task.outer.empty() ? task.indices.begin : task.outer.front());
    });
    const auto last_stage = std::ranges::equal_range(
        tasks_, (is_inverse ? tasks_.front() : tasks_.back()).stage, {}, &Placed::stage);
    // Those of about one size stay in their order.
    std::ranges::stable_sort(last_stage, {}, [&](const Placed& placed) {
      return (is_inverse ? 1 : -1) * std::ilogb(real(placed.task.values));
    });
    SweepSchedule schedule{threads_worth_waking(std::ssize(tasks_), 1, threads_), {}, gates_, is_inverse};
    for (Placed& placed : tasks_) schedule.tasks.push_back(std::move(placed.task));
    return schedule;
  }

 private:
  struct Placed {
    SweepTask task;
    int stage;  ///< Greater than that of any task that it waits for.
  };

  /// An axis of a problem.
  struct Line {
    const AxisLevels& axis;
    Range own;
    std::vector<Index> slice_values;  ///< Of all grids at a point, by its level above the coarsest.

    Index values_within(Range indices, int first_level, int last_level) const {
      Index values = 0;
      for (int level = first_level; level <= last_level; ++level)
        values += slice_values[level - axis.coarsest] *
                  common_part(axis.held(own, level), axis.within(indices, level)).size();
      return values;
    }
    Index values_within(Range indices) const { return values_within(indices, axis.coarsest, axis.finest); }
    Index values_between(Index cut, Index spacing) const { return values_within({cut + 1, cut + spacing}); }

    /// The multiples of `spacing` at or next below the points that the rank holds.
    std::set<Index> cuts(Index spacing) const {
      std::set<Index> found;
      for (Index at = own.begin / spacing * spacing; at < own.end; at += spacing) found.insert(at);
      for (const Index ghost : ghosts_of(axis, own, {axis.coarsest, axis.finest + 1}))
        found.insert(ghost / spacing * spacing);
      return found;
    }
  };

  int axis_at(std::size_t depth) const { return order_[order_.size() - 1 - depth]; }

  /// The same grids at one point of the problem's axis.
  std::vector<GridShare> slices_of(const CutProblem& problem) const {
    const int axis = axis_at(problem.pattern.outer.size());
    std::vector<GridShare> slices = problem.grids;
    for (auto& [member, values] : slices)
      values /= scheme_.axes()[axis].held_up_to(portion_[axis], scheme_.levels()[member][axis]);
    return slices;
  }

  Line line_of(int axis, std::span<const GridShare> slices) const {
    const AxisLevels& along = scheme_.axes()[axis];
    Line line{along, portion_[axis], std::vector<Index>(along.finest - along.coarsest + 1)};
    for (const auto& [member, values] : slices)
      line.slice_values[scheme_.levels()[member][axis] - along.coarsest] += values;
    std::partial_sum(line.slice_values.rbegin(), line.slice_values.rend(), line.slice_values.rbegin());
    return line;
  }

  /// The widest whose stretches are no larger than a task.
  Index spacing_for(const Line& line) const {
    Index spacing = line.axis.cells();
    const Index middle = (line.own.begin + line.own.end - 1) / 2;
    while (line.values_between(middle / spacing * spacing, spacing) > grain_) spacing /= 2;
    return spacing;
  }

  void cut(const CutProblem& problem) {
    const std::size_t depth = problem.pattern.outer.size();
    const int axis = axis_at(depth);
    const std::vector<GridShare> slices = slices_of(problem);
    const Line line = line_of(axis, slices);
    Index spacing = spacing_for(line);
    // At first there are only the stretches to do, so no thread may be left without one.
    while (depth == 0 && problem.pattern.member == SweepTask::every_grid && spacing > 1 &&
           spacing < line.axis.reach(line.axis.coarsest) && line.own.size() / spacing < threads_)
      spacing /= 2;
    const Index width = std::max(spacing, line.axis.reach(line.axis.coarsest));
    const int stage = 2 * to_int(depth);
    const auto task_of = [&](SweepTask::Kind kind, Range indices, Index values) {
      SweepTask task = problem.pattern;
      task.kind = kind;
      task.indices = indices;
      task.spacing = spacing;
      task.values = values;
      return task;
    };

    // Between two cuts without parents, one gate follows the stretches, and the next one the parents' tasks.
    const std::set<Index> cuts = line.cuts(spacing);
    std::map<Index, int> gates;
    for (const Index at : cuts) {
      const Range reach{at / width * width, at / width * width + width};
      const auto [gate, is_new] = gates.try_emplace(reach.begin, gates_);
      if (is_new) {
        gates_ += 2;
        const Index values = line.values_within(reach, line.axis.coarsest + 1, line.axis.level_of(spacing));
        for (Index part = 0, parts = ceil_div(values, grain_); part < parts; ++part) {
          SweepTask task = task_of(SweepTask::Kind::parents, reach, share(values, parts, part).size());
          task.first_value = share(values, parts, part).begin;
          task.gates_before.push_back(gate->second);
          task.gates_after.push_back(gate->second + 1);
          tasks_.push_back({std::move(task), stage + 1});
        }
      }
      if (const Index values = line.values_between(at, spacing); values > 0) {
        SweepTask task = task_of(SweepTask::Kind::stretch, {at, at + spacing}, values);
        task.gates_after.push_back(gate->second);
        tasks_.push_back({std::move(task), stage});
      }
    }

    for (const Index at : cuts) {
      const Index values = line.values_within({at, at + 1});
      if (values == 0) continue;
      CutProblem inner{{}, task_of(SweepTask::Kind::cut, {at, at + 1}, values)};
      for (const Index beside : {line.axis.wrapped(at - 1), at}) {
        const auto gate = gates.find(beside / width * width);
        if (beside < 0 || gate == gates.end() || (beside != at && at % width != 0)) continue;
        inner.pattern.gates_before.insert(inner.pattern.gates_before.end(), {gate->second, gate->second + 1});
      }
      if (values <= grain_ || depth + 1 == axes_to_cut(scheme_)) {
        tasks_.push_back({std::move(inner.pattern), stage + 2});
        continue;
      }
      inner.pattern.outer.push_back(at);
      std::ranges::copy_if(slices, std::back_inserter(inner.grids), [&](const GridShare& grid) {
        return scheme_.levels()[grid.member][axis] >= line.axis.level_of(at);
      });
      cut(inner);
    }
  }

  const Scheme& scheme_;
  const Portion& portion_;
  Index grain_;  ///< The values of a large task.
  int threads_;
  std::vector<int> order_;
  std::vector<Placed> tasks_;
  int gates_ = 0;
};

}  // namespace

std::size_t SweepSchedule::depth() const {
  std::size_t most = 0;
  for (const SweepTask& task : tasks) most = std::max(most, task.outer.size());
  return most + 1;
}

SweepSchedules schedule_sweeps(const Scheme& scheme, const Portion& portion, std::span<const int> grids,
                               const Target& target) {
  std::vector<GridShare> shares;
  Index total = 0;
  for (const int member : grids) {
    Index values = 1;
    for (int axis = 0; axis < scheme.dimensions(); ++axis)
      values *= scheme.axes()[axis].held_up_to(portion[axis], scheme.levels()[member][axis]);
    if (values > 0) shares.push_back({member, values});
    total += values;
  }
  if (shares.empty()) return {};
  const int threads = threads_for_values(total, target.threads);
  // Two threads are balanced by one cut. More need a few tasks each. Finer cuts would even them out further,
  // but add more work than that saves.
  constexpr Index tasks_of_a_thread = 3;
  constexpr Index least_of_a_grid = 192;
  const Index grain = ceil_div(total, threads * (threads <= 2 ? 1 : tasks_of_a_thread));

  SweepScheduler together(scheme, portion, std::max(grain, least_of_a_grid * std::ssize(shares)), threads);
  together.add(shares, SweepTask::every_grid, total);
  SweepSchedules schedules{together.finish(false)};
  if (schedules.hierarchize.depth() == 1) {
    schedules.dehierarchize = schedules.hierarchize;
    schedules.dehierarchize.is_inverse = true;
    return schedules;
  }
  SweepScheduler apart(scheme, portion, grain, threads);
  for (const GridShare& grid : shares) apart.add({grid}, grid.member, grid.values);
  schedules.dehierarchize = apart.finish(true);
  return schedules;
}

}  // namespace roofbeam::combi
