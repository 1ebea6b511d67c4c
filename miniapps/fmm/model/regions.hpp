#pragma once

// The FMM's work in each region.

#include <vector>

#include "common/base/region_model.hpp"
#include "miniapps/fmm/model/census.hpp"

namespace roofbeam::fmm {

/// What a rank with a cube of leaves receives: the paper's Table 1, as far as the tree has such boxes.
struct HaloSize {
  double leaves = 0;
  double leaf_messages = 0;
  double multipoles = 0;
  double multipole_messages = 0;
};

struct RunModel {
  const Plan& plan;
  Census census;
  Index ranks = 1;
  int threads = 1;

  std::vector<StageSize> stages() const;
  HaloSize halo() const;
  std::vector<models::RegionModel> regions() const;
  /// On each rank, with the caller's points and results.
  Index array_bytes() const;
  /// Where the plan is for one, beside those of the host.
  Index gpu_bytes() const;
};

}  // namespace roofbeam::fmm
