#pragma once

#include <functional>

#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {

/// Grows a root into the global tree; `grow(limit)` splits the leaves that hold more. Every rank holds that
/// tree, so with many ranks each gets fewer blocks.
void grow_blocks(const Tree& tree, Index ranks, Index leaf_size, const std::function<void(Index)>& grow);

/// Deals the global tree's blocks to the ranks, in Morton order and by their estimated work, and sets every
/// node's ranks. `neighbours` are those of all its nodes.
void deal_blocks(Tree& tree, const Neighbours& neighbours, const Plan& plan, int ranks);

}  // namespace roofbeam::fmm
