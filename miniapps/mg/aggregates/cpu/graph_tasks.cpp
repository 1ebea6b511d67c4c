// The tasks of a cycle on the coarse levels.

#include <numeric>

#include "miniapps/mg/aggregates/cpu/tasks.hpp"
#include "miniapps/mg/aggregates/plan/holders.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

template <class Row>
Index entries_in(const SliceRows<Row>& rows, Range slots) {
  return slice_nodes * (rows.first[slots.end / slice_nodes] - rows.first[slots.begin / slice_nodes]);
}

/// Of a slot, and the flops of each of its earlier and later links. Links that take none are not read.
struct SlotCost {
  Index flops;
  Index words;
  Index earlier = 0;
  Index later = 0;
};

Work work_on(const SlicedGraph& graph, Range slots, SlotCost cost) {
  const auto of_link = [](Index flops) { return Work{flops, flops > 0 ? 2 * single_bytes : 0}; };
  return slots.size() * Work{cost.flops, cost.words * single_bytes} +
         entries_in(graph.earlier, slots) * of_link(cost.earlier) +
         entries_in(graph.later, slots) * of_link(cost.later);
}

/// In every task a thread gets about the same slots, and so finds their data in its cache.
template <class Task>
Yield over_windows(const Crew& crew, const Task& task, void (*kernel)(const Task&, Range), SlotCost cost) {
  const SlicedGraph& graph = task.graph;
  crew.run_on_floats(team_for_slots(graph.slots(), crew.region.threads()), [&](Worker& worker) {
    const Range mine = graph.windows_in(worker.share({0, graph.slots()}));
    for (Index window = mine.begin; window < mine.end; ++window) kernel(task, graph.slots_of(window));
    if (!mine.empty())
      worker.count(work_on(graph, {graph.windows[mine.begin], graph.windows[mine.end]}, cost));
  });
  return {};
}

/// For a task that writes nothing which it reads of other slots.
template <class Task, class Result>
Yield over_parts(const Crew& crew, const Task& task, Result (*kernel)(const Task&, Range), SlotCost cost) {
  const SlicedGraph& graph = task.graph;
  if (graph.slots() == 0) return {};
  const Index parts = ceil_div(graph.slots(), slots_in_part);
  const auto slots_of = [&](Range some) {
    return Range{some.begin * slots_in_part, std::min(graph.slots(), some.end * slots_in_part)};
  };
  crew.yields.expect(std::is_void_v<Result> ? 0 : parts);
  crew.run_on_floats(team_for_slots(graph.slots(), crew.region.threads()), [&](Worker& worker) {
    const Range mine = worker.share({0, parts});
    if constexpr (std::is_void_v<Result>) {
      kernel(task, slots_of(mine));
    } else {
      for (Index part = mine.begin; part < mine.end; ++part)
        crew.yields[part] = kernel(task, slots_of({part, part + 1}));
      crew.yields.fold(mine);
    }
    worker.count(work_on(graph, slots_of(mine), cost));
  });
  return crew.yields.total();
}

/// Rounding leaves a singular problem's b a sum, which would flow out at the last node, however weak its
/// links. It is taken from the nodes in proportion to what they have.
void take_off_sum(std::span<double> b) {
  double sum = 0;
  double size = 0;
  for (const double value : b) {
    sum += value;
    size += std::abs(value);
  }
  for (double& value : b) value -= size > 0 ? sum / size * std::abs(value) : 0;
}

}  // namespace

Yield perform(const Crew& crew, const task::SweepForward& task) {
  return over_windows(crew, task, crew.kernels.sweep_forward,
                      task.alpha ? SlotCost{3, 5, 2} : SlotCost{1, 3, 2});
}

Yield perform(const Crew& crew, const task::FindLeft& task) {
  return over_parts(crew, task, crew.kernels.find_left, {0, 2, 0, 2});
}

Yield perform(const Crew& crew, const task::AddParents& task) {
  return over_parts(crew, task, crew.kernels.add_parents, {2, 4});
}

Yield perform(const Crew& crew, const task::SweepBackward& task) {
  return over_windows(crew, task, crew.kernels.sweep_backward, {4, 6, 3, 3});
}

Yield perform(const Crew& crew, const task::Multiply& task) {
  return over_parts(crew, task, crew.kernels.multiply, {5, 4, 3, 3});
}

Yield perform(const Crew& crew, const task::MeasureSecond& task) {
  return over_parts(crew, task, crew.kernels.measure_second, {7, 4, 0, 5});
}

Yield perform(const Crew& crew, const task::Blend& task) {
  return over_parts(crew, task, crew.kernels.blend, {3, 3});
}

Yield perform(const Crew& crew, const task::SumChildren& task) {
  crew.run_on_floats(team_for_slots(task.transfer.slots, crew.region.threads()), [&](Worker& worker) {
    const Range slots = worker.share({0, task.transfer.slots}, slice_nodes);
    crew.kernels.sum_children(task, slots);
    worker.count(entries_in(task.transfer.children, slots) * Work{1, 2 * single_bytes} +
                 Work{0, slots.size() * single_bytes});
  });
  return {};
}

Yield perform(const Crew& crew, const task::SolveLast& task) {
  const SlicedGraph& graph = task.graph;
  const Index n = graph.nodes;
  if (n == 0) return {};
  crew.run_on_floats(1, [&](Worker& worker) {
    std::array<double, most_direct_nodes> room{};
    const std::span<double> x = std::span(room).first(n);
    const bool is_singular = task.rows[n * n - 1] == 0;
    for (Index i = 0; i < n; ++i) x[i] = graph.b[graph.slot_of[i]];
    if (is_singular) take_off_sum(x);
    for (Index i = 0; i < n; ++i) {
      const double* const star = task.rows + i * n;
      const double level = x[i] * star[i];
      for (Index j = i + 1; j < n; ++j) x[j] += level * star[j];
    }
    for (Index i = n - 1; i >= 0; --i) {
      const double* const star = task.rows + i * n;
      double inflow = 0;
#pragma omp simd reduction(+ : inflow) simdlen(4)
      for (Index j = i + 1; j < n; ++j) inflow += star[j] * x[j];
      x[i] = (x[i] + inflow) * star[i];
    }
    // Floats need x to be small where the links are strong.
    const double mean = is_singular ? std::inner_product(x.begin(), x.end(), task.rows + n * n, 0.0) : 0;
    for (Index i = 0; i < n; ++i) graph.x[graph.slot_of[i]] = static_cast<float>(x[i] - mean);
    worker.count({2 * n * n, n * n * double_bytes});
  });
  return {};
}

}  // namespace roofbeam::mg::aggregates::cpu
