#include "miniapps/combi/app/tasks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "common/parallel/signal.hpp"

namespace roofbeam::combi {
namespace {

double number_of(std::size_t axis) { return static_cast<double>(axis + 1); }

constexpr Work work_of_a_point{5, 2 * double_bytes};

/// Along an axis that the rank has to itself, so that nothing need be fetched.
Lines wrapping_lines(const FieldPart& field, int axis) {
  const Index length = field.points[axis]->size();
  const Index inners = field.strides[axis];
  return {field.values, field.size == 0 ? 0 : field.size / (length * inners),
          length,       inners,
          {0, length},  nullptr,
          nullptr};
}

Index values_of_grid(const Grid& grid) { return grid.field().size; }

}  // namespace

bool KnownTask::first_run_together(const Region& region, std::deque<Grid>& grids) const {
  const Separable start = solution(0);
  Index all = 0;
  for (const Grid& grid : grids) all += values_of_grid(grid);
  region.parallel(threads_for_values(all, region.threads()), [&](Worker& worker) {
    const Range mine = worker.share({0, all});
    for_each_share(grids, values_of_grid, mine,
                   [&](const Grid& grid, Range its) { start.fill(grid.field(), its); });
    worker.count({.bytes = mine.size() * double_bytes});
  });
  return true;
}

Separable InterpolationTask::solution(Index /*steps*/) const {
  const auto term = [function = function_](std::size_t axis, double x) {
    if (function == Function::poly) return 4 * x * (1 - x);
    if (function == Function::multilinear) return 1 + number_of(axis) * x;
    return function == Function::exp ? std::exp(x / number_of(axis)) : x / number_of(axis);
  };
  return {term, function_ == Function::rational};
}

Stepping InterpolationTask::stepping() const {
  constexpr double loops_for_a_division = 0.2;
  return {.first_value_cost = function_ == Function::rational ? loops_for_a_division : 0};
}

double Advection::longest_time_step(const Scheme& scheme, double diffusivity) {
  double longest = HUGE_VAL;
  for (std::size_t axis = 0; axis < scheme.axes().size(); ++axis) {
    // Where c² + 2μ = 1.
    const auto cells = static_cast<double>(scheme.axes()[axis].cells());
    const double spreading = diffusivity * cells * cells;
    longest = std::min(longest, 1 / (spreading + std::hypot(spreading, cells / number_of(axis))));
  }
  return longest;
}

Separable Advection::solution(Index steps) const {
  using std::numbers::pi;
  const double time = time_step_ * static_cast<double>(steps);
  const double amplitude = steps == 0 ? 0.5 : 0.5 * std::exp(-4 * pi * pi * diffusivity_ * time);
  return {[=](std::size_t axis, double x) {
    return 1 + amplitude * std::sin(2 * pi * (x - time / number_of(axis)) + number_of(axis));
  }};
}

Stepping Advection::stepping() const {
  return {.point_work = work_of_a_point, .lines_at_once = {fewest_lines, most_lines + 1}};
}

LineWeights Advection::weights_along(const Grid& grid, int axis) const {
  const double cells = real(Index{1} << grid.level()[axis]);
  const double courant = time_step_ * cells / number_of(axis);
  const double spread = courant * courant / 2 + diffusivity_ * time_step_ * cells * cells;
  return {spread + courant / 2, 1 - 2 * spread, spread - courant / 2};
}

void Advection::share_steps(Worker& worker, std::deque<Grid>& grids, Index values, Index steps) const {
  const Range mine = worker.share({0, values});
  const Index axes = std::ssize(grids.front().level());
  for (Index sweep = 0; sweep < steps * axes; ++sweep) {
    if (sweep > 0) worker.barrier();
    const int axis = to_int(sweep % axes);
    for_each_share(grids, values_of_grid, mine, [&](const Grid& grid, Range its) {
      step_some_lines(wrapping_lines(grid.field(), axis), weights_along(grid, axis), its);
    });
    worker.count(mine.size() * work_of_a_point);
  }
}

Work Advection::take_steps(Grid& grid, Index steps, bool may_start_threads) const {
  Work work;
  for (Index step = 0; step < steps; ++step) {
    for (int axis = 0; axis < std::ssize(grid.level()); ++axis) {
      const Lines lines = grid.is_split(axis) ? grid.lines(axis) : wrapping_lines(grid.field(), axis);
      step_lines(lines, weights_along(grid, axis), may_start_threads);
      work += lines.outers * lines.own.size() * lines.inners * work_of_a_point;
    }
  }
  return work;
}

void Advection::next_run(Grid& grid, Range steps) const {
  grid.profiler().count(take_steps(grid, steps.size(), true));
}

bool Advection::next_run_together(const Region& region, std::deque<Grid>& grids, Range steps) const {
  if (grids.empty() || grids.front().ranks().size() > 1 || region.threads() == 1) return false;
  Index all = 0;
  Index largest = 0;
  for (const Grid& grid : grids) {
    all += grid.field().size;
    largest = std::max(largest, grid.field().size);
  }
  // Threads that would wait for the largest grid do better to share the grids: each in turn, while it is in
  // the cache, if the mean one has work for them all.
  const bool is_balanced = largest <= 2 * values_worth_a_task || 4 * largest * region.threads() <= all;
  if (!is_balanced && threads_for_values(all / std::ssize(grids), region.threads()) == region.threads())
    return false;
  constexpr Index values_between_reports = 100'000'000;
  const Index at_once = ceil_div(values_between_reports, all);
  for (Index first = steps.begin; first < steps.end; first += at_once) {
    if (first > steps.begin)
      grids.front().profiler().report_progress(
          [&] { return fmt::format("step {} of {}", first, steps.end); });
    const Index count = std::min(at_once, steps.end - first);
    const Index between_meetings = is_balanced ? all * count * std::ssize(grids.front().level()) : all;
    Tickets tickets;
    region.parallel(threads_for_values(between_meetings, region.threads()), [&](Worker& worker) {
      if (!is_balanced) {
        share_steps(worker, grids, all, count);
        return;
      }
      for (Index next = tickets.take(); next < std::ssize(grids); next = tickets.take())
        worker.count(take_steps(grids[next], count, false));
    });
  }
  return true;
}

}  // namespace roofbeam::combi
