#pragma once

#include "miniapps/fmm/cpu/translator.hpp"
#include "miniapps/fmm/plan/plan.hpp"

namespace roofbeam::fmm::cpu {

/// All that does not depend on the particles. Each matrix multiplies rows from the right.
struct PackedOperators {
  PackedOperators(const Plan& plan, const Kernels& kernels);

  Harmonics harmonics;
  /// M2M and L2L, for the child in the positive octant.
  Packed<double> to_parent;
  Packed<double> to_child;
  /// For the adaptive lists: points on a unit box's surface, by axis, and the ways to and from them.
  Matrix surface;
  Packed<double> to_charges;
  Packed<double> from_potentials;
  std::vector<double> error_weights;
  /// Only if periodic.
  Packed<double> far_images;
  Translators translators;
};

}  // namespace roofbeam::fmm::cpu
