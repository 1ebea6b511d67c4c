#pragma once

#include "common/measure/profiler.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/combi/plan/sweep_schedule.hpp"

namespace roofbeam::combi::cpu {

/// Runs a schedule's tasks on one team, whose threads wait only for the tasks that theirs depend on.
class TaskGraph {
 public:
  explicit TaskGraph(SweepSchedule schedule);

  const SweepSchedule& schedule() const { return schedule_; }
  /// Every thread first calls `begin`. `perform` gets a task's place in the schedule.
  void run(const Region& region, CallableRef<Worker&> begin, CallableRef<Worker&, Index> perform);

 private:
  struct Gate {
    Signal done;
    Signal open;  ///< Apart, so that those who wait are woken only once.
    Index tasks = 0;
  };

  SweepSchedule schedule_;
  std::vector<Gate> gates_;
  Index runs_ = 0;
};

}  // namespace roofbeam::combi::cpu
