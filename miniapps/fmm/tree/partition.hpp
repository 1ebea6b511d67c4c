#pragma once

#include "miniapps/fmm/settings.hpp"
#include "miniapps/fmm/tree/neighbours.hpp"

namespace roofbeam::fmm {

/// The most points in a block of the global tree. Every rank holds that tree, so with many ranks each gets
/// fewer blocks.
Index block_limit(Index points, Index ranks, Index leaf_size);

/// Deals the global tree's blocks to the ranks, in Morton order and by their estimated work, and sets every
/// node's ranks. `neighbours` are those of all its nodes.
void deal_blocks(Tree& tree, const Neighbours& neighbours, const Settings& settings, int ranks);

}  // namespace roofbeam::fmm
