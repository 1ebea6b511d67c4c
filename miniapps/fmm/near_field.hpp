#pragma once

#include <functional>

#include "miniapps/fmm/point_store.hpp"
#include "miniapps/fmm/tree/lists.hpp"

namespace roofbeam::fmm {

/// P2P: adds to the store's sums, and returns the pairs of a target and a source that it covered. The first
/// thread calls `meanwhile` now and then.
Index sum_near_field(const Tree& tree, const SourceLists& lists, const PointStore& store,
                     const Settings& settings, const Kernels& kernels, const Region& region,
                     const std::function<void()>& meanwhile);

}  // namespace roofbeam::fmm
