#pragma once

// The room that the blocked product works in.

#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci {

/// The pairs of states in the largest matrix, and so the lines of the deepest panel.
Index largest_matrix(const Structure& structure);
/// Its tables, strips, patches and panels, on the largest rank.
Index bytes_of_panels(const Structure& structure, const Teams& teams, int threads);

}  // namespace roofbeam::ci
