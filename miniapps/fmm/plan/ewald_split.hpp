#pragma once

// How the check splits a periodic sum, in a unit cube. The window w(x) = I₀(β √(1 - x²)) smears each charge
// over the cutoff. What is left of 1/r then ends there exactly, and the smeared charges are a sum of waves.
// Those are found from a mesh, over which B-splines spread the charges.

#include <array>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// No sum in doubles is better.
inline constexpr double best_ewald_accuracy = 1e-17;

/// Spreading a source over the mesh takes as long as so many pairs.
inline constexpr Index pairs_like_spreading = 100;

/// What a check needs, so that its own error stays far below `aim` as long as the field does not cancel.
double ewald_accuracy_for(double aim, Index sources);

struct EwaldSplit {
  /// Each wave that is left out, and each that the mesh takes for another, is below `accuracy` of its size in
  /// 1/r. A rank has this many sources.
  EwaldSplit(double asked_accuracy, double sources, double targets);

  double accuracy;
  double cutoff;  ///< At most a half, so that no second image comes this near.
  double beta;
  Index highest_wave;
  Index mesh;  ///< The points along a period, which are even.
  Index spline_points = 4;

  /// Along an axis: 1, cos 2πx, sin 2πx, cos 4πx and so on.
  Index waves() const { return 2 * highest_wave + 1; }
  /// The mesh is not wrapped, so the splines reach beyond a period.
  Index mesh_side() const { return mesh + spline_points; }
  /// What the smearing leaves of a wave of this number.
  double damping(double wave) const;
  /// The integral of what is left of 1/r.
  long double near_integral() const;
  /// The smeared charge's potential, and its slope over r, within a cutoff of 1. Both are in powers of
  /// 2r² - 1.
  std::vector<std::array<double, 2>> smeared_series() const;
};

}  // namespace roofbeam::fmm
