#pragma once

// A crystal's file may list a site at x and again at x + L. Wrapped, the two differ by rounding, and would
// act on each other from there. So points that are whole periods apart, up to that rounding, are put at one
// place. Points that are close as they were given stay as they are.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm {

/// If any rank's point moves, the sets are pointed to new rows of x, y and z, and the arrays that hold those
/// are returned. It does nothing unless the points span a period. Collective.
std::vector<Array> merge_images(const Communicator& world, Operations& operations, std::span<Strided> sets,
                                double period, const Extent& extent);

}  // namespace roofbeam::fmm
