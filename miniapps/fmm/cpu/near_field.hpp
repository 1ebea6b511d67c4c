#pragma once

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/point_store.hpp"

namespace roofbeam::fmm::cpu {

/// P2P: adds to the store's sums, and returns the pairs of a target and a source that it covered. The first
/// thread calls `meanwhile` now and then.
Index sum_near_field(const Tree& tree, const SourceLists& lists, const PointStore& store, const Plan& plan,
                     const Kernels& kernels, const Region& region, const Meanwhile& meanwhile);

}  // namespace roofbeam::fmm::cpu
