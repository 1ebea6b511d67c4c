#pragma once

// The orders in which the kernels go through a grid's points along one axis.

#include "miniapps/combi/cpu/kernels/kernels.hpp"
#include "miniapps/combi/plan/axis_points.hpp"
#include "miniapps/combi/plan/sweep_schedule.hpp"

namespace roofbeam::combi::cpu {

/// Of a point that the rank holds.
Visit visit_at(const AxisPoints& points, Index index);
/// The indices under a point's hat.
Range support(const AxisPoints& points, const Visit& point);

std::vector<Visit> by_level(const AxisPoints& points);
/// Children before their parents, in an order that returns to parents soon.
std::vector<Visit> children_first(const AxisPoints& points);

/// An axis's points, by the tasks that take them.
class CutAxis {
 public:
  /// `visits` have children first, and so has each task.
  CutAxis(const AxisPoints& points, std::span<const Visit> visits, Index spacing);

  std::span<const Visit> visits_of(const SweepTask& task) const;

 private:
  const AxisPoints& points_;
  std::vector<Visit> stretches_;
  std::vector<Visit> cuts_with_parents_;
  std::vector<Visit> cuts_;
};

}  // namespace roofbeam::combi::cpu
