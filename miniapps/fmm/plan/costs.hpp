#pragma once

// What the kernels cost against each other. The leaf size, the adaptive lists and the partition follow from
// it.

#include "miniapps/fmm/plan/plan.hpp"

namespace roofbeam::fmm {

/// In cycles of a core with two fused multiply-adds of 256 bits. Only their ratios matter, and those change
/// little with the width of the vectors.
struct KernelCosts {
  double sum = 0;   ///< One that the P2P kernel evaluates.
  double pair = 0;  ///< For each target and near source, within a rank.
  double point = 0;
  double box = 0;
  double m2l = 0;       ///< For each pair of boxes, on average.
  double adaptive = 0;  ///< For each point and box in M2P or P2L.
  /// A box with fewer points than this is cheaper to sum directly than through M2P and P2L.
  Index direct_limit = 0;

  explicit KernelCosts(const Plan& plan);
  /// The leaf size with which P2P and M2L cost the same.
  Index best_leaf_size(bool periodic) const;

 private:
  double best_occupancy_ = 0;
};

}  // namespace roofbeam::fmm
