#pragma once

// Turns the tasks of a schedule into calls of the kernels.

#include <map>

#include "miniapps/combi/cpu/row_lists.hpp"
#include "miniapps/combi/plan/field_part.hpp"
#include "miniapps/combi/plan/plan.hpp"
#include "miniapps/combi/plan/sweep_schedule.hpp"

namespace roofbeam::combi::cpu {

/// One call of a kernel.
struct Batch {
  const Sweep* sweep = nullptr;
  Slices slices;
  std::span<const double> first_touched;
  int member = 0;
};

class BatchPlanner {
 public:
  /// As for `Operations::plan_sweeps`. The batches point into the planner.
  BatchPlanner(const Plan& plan, std::span<const FieldPart> grids, std::span<const FieldPart> subspaces);

  /// By task, each in the order of its calls. A task takes a few slices of every grid before it moves on, so
  /// their part of the sparse grid stays in the cache.
  std::vector<std::vector<Batch>> batches_of(const SweepSchedule& schedule);
  /// Exchanged subspaces that none of these grids holds.
  std::span<const std::span<double>> without_grid() const { return without_grid_; }

 private:
  /// A grid whose rows leave out some of the last axes.
  struct Division {
    std::vector<Layer> layers;
    Sweep sweep;
  };

  struct Transform {
    const FieldPart* grid;
    std::vector<Surpluses> subspaces;
    std::map<std::size_t, Division> divisions;  ///< By a task's number of outer axes.
  };

  using Transforms = std::map<int, Transform>;

  std::ranges::subrange<Transforms::iterator> transforms_of(const SweepTask& task);
  void prepare(Transform& transform, const SweepTask& task);
  Division divide(const Transform& transform, std::size_t outer_axes);
  /// Without any visits if the grid has none of the task's points.
  Batch batch_of(const Transform& transform, const SweepTask& task) const;
  std::vector<Batch> in_tiles(const SweepTask& task, std::span<const Batch> batches) const;
  std::span<const double> first_touched(const Batch& batch, bool is_inverse) const;

  const Plan& plan_;
  std::vector<std::span<double>> without_grid_;
  std::map<const AxisPoints*, std::vector<Visit>> visits_;
  std::map<std::pair<const AxisPoints*, Index>, CutAxis> cut_axes_;  ///< By the spacing.
  std::map<std::vector<const AxisPoints*>, RowLists> rows_;          ///< By the axes up to the row's last.
  /// By member. In that order the coefficients alternate, so the sums stay small and round less.
  Transforms transforms_;
};

}  // namespace roofbeam::combi::cpu
