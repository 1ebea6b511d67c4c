#pragma once

// The FMM's work in each region, and the costs from which its leaf size and its partition follow.

#include <vector>

#include "common/base/region_model.hpp"
#include "miniapps/fmm/model/census.hpp"

namespace roofbeam::models {

struct FmmKernels {
  FmmMethod method;
  bool single = false;  ///< P2P, and compressed M2L, are in single precision.
  bool mutual = true;   ///< The sources are the targets.

  bool has_single_m2l() const { return single && method.m2l == M2l::compressed; }
  Index m2l_flops(const BoxOffset& offset) const;
  /// Of what M2L keeps for each source box.
  Index m2l_box_bytes() const;
};

/// In cycles of a core with two fused multiply-adds of 256 bits. Only their ratios matter, and those change
/// little with the width of the vectors.
struct FmmCosts {
  double sum = 0;   ///< One that the P2P kernel evaluates.
  double pair = 0;  ///< For each target and near source, within a rank.
  double point = 0;
  double box = 0;
  double m2l = 0;       ///< For each pair of boxes, on average.
  double adaptive = 0;  ///< For each point and box in M2P or P2L.
  /// A box with fewer points than this is cheaper to sum directly than through M2P and P2L.
  Index direct_limit = 0;

  explicit FmmCosts(const FmmKernels& kernels);
  /// The one with which P2P and M2L cost the same.
  Index best_leaf_size(bool periodic) const;
};

/// Any rank may have points for any other. They take turns, so many at a time, to keep few messages in
/// flight.
inline constexpr int migration_peers_at_once = 16;

/// What a rank with a cube of leaves receives: the paper's Table 1, as far as the tree has such boxes.
struct FmmHalo {
  double leaves = 0;
  double leaf_messages = 0;
  double multipoles = 0;
  double multipole_messages = 0;
};

struct FmmSetup {
  FmmKernels kernels;
  FmmCensus census;
  bool periodic = false;
  Index ranks = 1;
  int threads = 1;
  Index leaf_size = 1;

  GlobalTree global_tree() const;
  FmmHalo halo() const;
  std::vector<RegionModel> regions() const;
  /// On each rank, with the caller's points and results.
  Index array_bytes() const;
};

}  // namespace roofbeam::models
