#pragma once

#include "miniapps/combi/backend.hpp"
#include "miniapps/combi/cpu/batches.hpp"
#include "miniapps/combi/cpu/task_graph.hpp"

namespace roofbeam::combi::cpu {

class ThreadedSweeps : public Sweeps {
 public:
  ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                 std::span<const FieldPart> subspaces);

  std::optional<int> hierarchize(const Region& region, std::span<const int> coefficients,
                                 bool checks) override;
  void dehierarchize(const Region& region, const std::vector<bool>& wanted) override;

 private:
  ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                 std::span<const FieldPart> subspaces, SweepSchedules schedules);
  static SweepSchedules schedules_for(const Plan& plan, std::span<const FieldPart> grids);

  Kernels kernels_;
  BatchPlanner planner_;
  TaskGraph upward_;
  TaskGraph downward_;
  /// By task.
  std::vector<std::vector<Batch>> upward_batches_;
  std::vector<std::vector<Batch>> downward_batches_;
};

}  // namespace roofbeam::combi::cpu
