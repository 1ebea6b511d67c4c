#pragma once

// All that does not depend on the particles. Each matrix multiplies rows from the right.

#include "miniapps/fmm/cuda/products.hpp"
#include "miniapps/fmm/plan/operators/recurrence.hpp"
#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm::cuda {

inline constexpr int partners_of_a_box = 189;

/// One of the boxes whose multipoles M2L takes to a target.
struct M2lPartner {
  Cousin place;
  int flops;
  int column;  ///< Where its row of reduced values has those for that target, in their group.
};

/// M2L as two large products. Mirrored into the last octant, every box has the same offsets. So the first
/// thin matrices of all offsets stand side by side, and so do the second, and only the short vectors between
/// the two move from box to box. A group has the offsets that keep equally many terms.
struct M2lGroup {
  MatrixOnGpu first;
  MatrixOnGpu second;
  /// For each of the second's rows: the number of its partner, and its place in that one's rank.
  gpu::Table<std::array<std::uint16_t, 2>> rows;
};

struct OperatorsOnGpu {
  /// They are computed on the host, with its products.
  OperatorsOnGpu(const Plan& plan, const Products& products);

  Recurrence recurrence() const { return {degree, steps.data()}; }

  int degree;
  Index terms;
  gpu::Table<HarmonicStep> steps;
  gpu::Table<double> signs;  ///< For each octant, those that mirror it into the last.
  gpu::Table<double> error_weights;
  gpu::Table<Position> surface;
  MatrixOnGpu to_parent;
  MatrixOnGpu to_child;
  MatrixOnGpu to_charges;
  MatrixOnGpu from_potentials;
  MatrixOnGpu far_images;  ///< Only if periodic.
  std::vector<M2lGroup> groups;
  gpu::Table<M2lPartner> partners;  ///< By the target's octant.
};

}  // namespace roofbeam::fmm::cuda
