#pragma once

// Ewald's sum for a few targets, to check periodic results by. It shares no formula with the solver.

#include <cmath>

#include "miniapps/fmm/operators/matrix.hpp"

namespace roofbeam::fmm {

/// From a target to the nearest image of a source, both in the periodic cube around the origin.
inline double nearest_image(double source, double target, double period) {
  const double half = std::copysign(period / 2, source - target);
  return std::abs(source - target) <= period / 2 ? source - target : (source - half) - (target + half);
}

class EwaldSum {
 public:
  /// Leaves out terms below `accuracy` of the first. All points lie in the cube around the origin.
  EwaldSum(const Kernels& kernels, double period, double accuracy);

  /// Adds the short-range part of these sources' field, and remembers them for the rest.
  void add_near(const Points& targets, const Points& sources, const Sums& sums);
  /// Adds the rest, once for all those sources.
  void add_waves(const Points& targets, const Sums& sums) const;

 private:
  /// A row for each of 1, cos 2πx, sin 2πx, cos 4πx and so on, or for its derivative.
  Matrix waves_at(const Points& points, int axis, bool derivative) const;

  Kernels kernels_;
  double period_;
  double alpha_;  ///< For a unit cube.
  Index waves_;
  std::vector<Matrix> structure_;  ///< The sum of charge times a wave along each axis.
};

}  // namespace roofbeam::fmm
