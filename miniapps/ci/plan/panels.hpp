#pragma once

// The sizes of the dense panels and strips that the blocked product works in.

#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {

/// A panel is at most this many vectors wide, and so at most this many values.
inline constexpr Index panel_vectors = 3;
inline constexpr Index most_lanes = 8;
inline constexpr Index widest_panel = panel_vectors * most_lanes;
/// So few spectators go one at a time, without a strip.
inline constexpr Index most_lone_spectators = 2;

/// The pairs of states in the largest matrix, and so the lines of the deepest panel.
Index largest_matrix(const Structure& structure);
/// The values in the largest strip, at any width of vector.
Index largest_strip(const Basis& basis);

}  // namespace roofbeam::ci
