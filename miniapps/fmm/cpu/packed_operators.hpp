#pragma once

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/translator.hpp"

namespace roofbeam::fmm::cpu {

/// All that does not depend on the particles. Each matrix multiplies rows from the right.
class PackedOperators {
 public:
  PackedOperators(const Plan& plan, const Kernels& kernels, const TableMaker& make_table);

  Harmonics harmonics;
  /// M2M and L2L, for the child in the positive octant.
  Packed<double> to_parent;
  Packed<double> to_child;
  /// For the adaptive lists: points on a unit box's surface, by axis, and the ways to and from them.
  Matrix surface;
  Packed<double> to_charges;
  Packed<double> from_potentials;
  std::span<double> error_weights;
  /// Only if periodic.
  Packed<double> far_images;
  Translators translators;

 private:
  /// One of so many parts of the table.
  void compute(const Plan& plan, const Products& products, int part, int parts);

  std::shared_ptr<const void> table_;
};

}  // namespace roofbeam::fmm::cpu
