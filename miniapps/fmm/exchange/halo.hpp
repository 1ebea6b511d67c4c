#pragma once

// What a rank needs from the others, which it asks for once its lists are made: exactly the sources that P2P
// and P2L name, and the multipoles that M2L and M2P name.

#include "miniapps/fmm/exchange/route.hpp"
#include "miniapps/fmm/tree/lists.hpp"

namespace roofbeam::fmm {

struct Halo {
  Route sources;     ///< Rows of x, y, z and q, in one message for each neighbour.
  Route multipoles;  ///< In one message for each neighbour and level.
  /// Through the global tree, by the parents' level: multipoles to the owner of their parent, and local
  /// expansions to the owners of their children.
  std::vector<Route> upward;
  std::vector<Route> downward;

  /// The node in each slot: this rank's own by level, and then those that it receives.
  std::vector<int> slots;
  Index own_slots = 0;
  Index all_sources = 0;  ///< This rank's own, followed by those that it receives.
};

/// Sets the nodes' slots, and the `first` of those whose sources will be received. Collective.
Halo plan_halo(const Communicator& world, Tree& tree, const std::vector<std::vector<int>>& levels,
               const Neighbours& neighbours, const Lists& lists, Index own_sources, Index terms);

}  // namespace roofbeam::fmm
