#pragma once

// 2-norms over all ranks.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm {

/// The roots of the sums of each rank's squares. Infinite if one is not a number. Collective.
Norms roots_of_sums(const Communicator& world, const Norms& squares);

}  // namespace roofbeam::fmm
