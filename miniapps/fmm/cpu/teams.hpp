#pragma once

// Loops on as many threads as pay. A body that is given a region also gets its `Worker`.

#include "common/measure/profiler.hpp"
#include "common/parallel/loops.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/fmm/plan/tasks.hpp"

namespace roofbeam::fmm::cpu {

/// Calls `body(share)` on each thread of a team. A pass over the points gives a thread the same share as the
/// pass that first touched them.
template <class Body>
void in_shares(const Region& region, int team, Index count, const Body& body) {
  region.parallel(team, [&](Worker& worker) { body(worker.share({0, count}), worker); });
}

template <class Body>
void over_points(const Region& region, Index count, const Body& body) {
  in_shares(region, team_for_points(count, region.threads()), count, body);
}

/// Returns what `body` returns for each share, in order.
template <class Value, class Body>
std::vector<Value> from_points(const Region& region, Index count, const Body& body) {
  std::vector<Value> values(team_for_points(count, region.threads()));
  over_points(region, count,
              [&](Range mine, Worker& worker) { values[worker.index()] = body(mine, worker); });
  return values;
}

class TaskQueue {
 public:
  explicit TaskQueue(const Tasks& tasks) : tasks_(tasks) {}

  /// Each thread of the team calls this.
  template <class Body>
  void serve(const Body& body) {
    for (Range task = next(); !task.empty(); task = next()) body(task);
  }

 private:
  Range next() { return tasks_[tickets_.take()]; }

  const Tasks& tasks_;
  Tickets tickets_;
};

template <class Body>
void in_tasks(const Region& region, const Tasks& tasks, const Body& body) {
  if (tasks.items() == 0) return;
  TaskQueue queue(tasks);
  region.parallel(tasks.team(),
                  [&](Worker& worker) { queue.serve([&](Range task) { body(task, worker); }); });
}

/// Outside any region, with `body(task, thread)`. It throws what `body` throws.
template <class Body>
void in_tasks(const Tasks& tasks, const Body& body) {
  TaskQueue queue(tasks);
  share_among_threads(tasks.team(), 1, [&](Range /*one*/, int thread) {
    queue.serve([&](Range task) { body(task, thread); });
  });
}

/// The same with `body(item)`, for so many that take about `cycles` each.
template <class Body>
void for_each_item(Index count, double cycles, const Body& body) {
  const int all = omp_get_max_threads();
  in_tasks(Tasks(count, real(count) * cycles, all, 1 + count / 32 / all), [&](Range task, int /*thread*/) {
    for (Index item = task.begin; item < task.end; ++item) body(item);
  });
}

}  // namespace roofbeam::fmm::cpu
