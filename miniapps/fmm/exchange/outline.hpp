#pragma once

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"

namespace roofbeam::fmm {

/// Tells each rank the children of this rank's boxes that touch its part of the tree, and adds to the tree
/// what the others tell. A rank then knows every box that its lists can name. The neighbours were found while
/// other ranks' blocks were still leaves. Collective.
void exchange_outlines(const Communicator& world, EssentialTree& tree, int global_nodes);

}  // namespace roofbeam::fmm
