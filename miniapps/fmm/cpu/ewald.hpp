#pragma once

// Ewald's sum for a few targets, to check periodic results by. It shares no formula with the solver.

#include <span>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

class EwaldSum {
 public:
  /// Leaves out terms below `accuracy` of the first. All points lie in the cube around the origin.
  EwaldSum(const Kernels& kernels, double period, double accuracy);

  /// Adds the short-range part of these sources' field, and remembers them for the rest.
  void add_near(const Points& targets, const Points& sources, std::span<ReferenceSum> sums);
  /// Adds the rest, once for all those sources.
  void add_waves(const Points& targets, std::span<ReferenceSum> sums) const;

 private:
  /// A row for each of 1, cos 2πx, sin 2πx, cos 4πx and so on.
  Matrix waves_at(const Points& points, int axis) const;
  Matrix slopes_of(const Matrix& waves) const;

  Kernels kernels_;
  double period_;
  double alpha_;  ///< For a unit cube.
  std::vector<std::array<double, 2>> series_;
  long double charge_ = 0;
  Index waves_;
  std::vector<Matrix> structure_;  ///< The sum of charge times a wave along each axis.
};

}  // namespace roofbeam::fmm::cpu
