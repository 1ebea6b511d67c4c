#pragma once

// Checks of what one rank gives to the library. They throw InputError.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

/// Of one value each, of x, y and z, or of those and q.
void require_rows(const Strided& rows, Index width, std::string_view name);
void require_charges(const Strided& charges, Index sources);
/// For rows of four.
void require_results(Index values, Index targets);
/// Either may be empty.
void require_results(std::span<const double> potential, std::span<const double> gradient, Index targets);

/// That of all ranks' points. It is collective, and refuses a coordinate on all of them.
Extent valid_extent(const Communicator& world, const Extent& mine);

}  // namespace roofbeam::fmm
