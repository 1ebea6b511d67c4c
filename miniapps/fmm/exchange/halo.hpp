#pragma once

// What a rank needs from the others, which it asks for once its lists are made: exactly the sources that P2P
// and P2L name, and the multipoles that M2L and M2P name.

#include "miniapps/fmm/exchange/courier.hpp"

namespace roofbeam::fmm {

struct Halo {
  HaloRoute sources;     ///< Rows of x, y, z and q, in one message for each neighbour.
  HaloRoute multipoles;  ///< In one message for each neighbour and level.
  /// Through the shared boxes, by the parents' level: multipoles to the owner of their parent, and local
  /// expansions to the owners of their children.
  std::vector<HaloRoute> upward;
  std::vector<HaloRoute> downward;
};

/// Sets the tree's slots, and the `first` of the nodes whose sources will be received. Collective.
Halo plan_halo(const Communicator& world, EssentialTree& tree, Index own_sources, Index terms);

/// Gives every rank that has a part in a shared box with targets the value that its owner has. Collective.
void pass_down_to_sharers(const Communicator& world, const Tree& tree, const Halo& halo,
                          std::span<double> of_nodes);

}  // namespace roofbeam::fmm
