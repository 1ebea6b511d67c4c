#pragma once

// What the kernels are counted as. A square root and a division are one flop each, however they are found.

#include "common/base/index.hpp"

namespace roofbeam::fmm {

inline constexpr Index distance_flops = 3 + 5 + 2 + 2;  // Differences, square, inverse root, its cube.
inline constexpr Index field_flops = 2 + 1 + 6;         // Potential, charge over the cube, gradient.
inline constexpr Index one_way_flops = distance_flops + field_flops;
inline constexpr Index mutual_flops = distance_flops + 2 * field_flops;

/// For each point.
constexpr Index p2m_flops(Index degree) { return (degree + 1) * (degree + 2) / 2 * (4 + 2 * 2); }
constexpr Index l2p_flops(Index degree) { return (degree + 1) * (degree + 2) / 2 * (4 + 6 * 2); }

}  // namespace roofbeam::fmm
