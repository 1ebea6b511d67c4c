#include "miniapps/combi/cpu/task_graph.hpp"

namespace roofbeam::combi::cpu {

TaskGraph::TaskGraph(SweepSchedule schedule) : schedule_(std::move(schedule)), gates_(schedule_.gates) {
  for (const SweepTask& task : schedule_.tasks) {
    for (const int gate : schedule_.passed_by(task)) ++gates_[gate].tasks;
  }
}

void TaskGraph::run(const Region& region, CallableRef<Worker&> begin, CallableRef<Worker&, Index> perform) {
  const Index count = std::ssize(schedule_.tasks);
  Tickets tickets;
  region.parallel(std::min(schedule_.threads, region.threads()), [&](Worker& worker) {
    begin(worker);
    for (Index turn = worker.index(); turn < count; turn = worker.team_size() + tickets.take()) {
      const Index number = schedule_.number_at(turn);
      const SweepTask& task = schedule_.tasks[number];
      for (const int gate : schedule_.awaited_by(task)) {
        if (gates_[gate].tasks > 0) gates_[gate].open.wait_for(runs_ + 1);
      }
      perform(worker, number);
      for (const int gate : schedule_.passed_by(task)) {
        if (gates_[gate].done.raise() == (runs_ + 1) * gates_[gate].tasks) gates_[gate].open.raise();
      }
    }
  });
  ++runs_;
}

}  // namespace roofbeam::combi::cpu
