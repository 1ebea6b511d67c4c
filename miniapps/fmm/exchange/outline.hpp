#pragma once

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/tree/neighbours.hpp"

namespace roofbeam::fmm {

/// Tells each rank the children of this rank's boxes that touch its part of the tree, and adds to the tree
/// what the others tell. A rank then knows every box that its lists can name. `neighbours` were found for
/// `levels`, while other ranks' blocks were still leaves. Collective.
void exchange_outlines(const Communicator& world, Tree& tree, const std::vector<std::vector<int>>& levels,
                       const Neighbours& neighbours, int global_nodes);

}  // namespace roofbeam::fmm
