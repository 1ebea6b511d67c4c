#pragma once

#include "miniapps/fmm/plan/tree/lists.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {

/// All the boxes that a rank's sums involve, and who acts on whom. It holds no points, and lies in the host's
/// memory, where the exchanges are planned from it.
struct EssentialTree : Tree {
  NodesByLevel by_level;  ///< As `levels` gives them.
  Neighbours neighbours;
  Lists lists;

  /// The node in each slot of the expansions: this rank's own by level, and then those that it receives.
  std::vector<int> slots;
  Index own_slots = 0;
  Index all_sources = 0;  ///< This rank's own, followed by those that it receives.
};

}  // namespace roofbeam::fmm
