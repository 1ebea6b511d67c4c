#pragma once

// The shape of the network between nodes, and how a round of messages loads it.

#include <array>
#include <cstdint>

#include "common/base/rounds.hpp"

namespace roofbeam::models {

enum class NetworkShape : std::uint8_t { unknown, flat, tree, torus, dragonfly };

/// The most senders in a row that are listed of a large run.
inline constexpr Index most_telling_ranks = 1 << 15;

/// Every link is as fast as the probed one, between the first two nodes. An unknown network is taken as flat.
struct Network {
  NetworkShape shape = NetworkShape::unknown;
  double hop_latency = 0;  ///< For each link beyond those between the first two nodes.
  /// A switch's links down to its nodes, and in a tree up.
  Index nodes_per_switch = 1;
  Index uplinks = 1;
  /// Of a torus, the first being the one along which node numbers run. Where these hold too few nodes, the
  /// torus is the smallest cube that holds them.
  std::array<Index, 3> sides{1, 1, 1};
  /// Of a dragonfly, or of a tree with three levels: the switches that form a group, and all links that leave
  /// it. Other networks have no such links.
  Index switches_per_group = 1;
  Index group_uplinks = 0;
  /// Of a dragonfly. Where its groups hold too few nodes, it has more, which share the same links.
  Index groups = 1;
  bool is_adaptive = true;

  bool has_groups() const { return group_uplinks > 0; }
  Index nodes_per_group() const { return nodes_per_switch * switches_per_group; }
  Network for_nodes(Index nodes) const;
  /// So many nodes in a row show how all load the network.
  Index telling_nodes() const;
};

Json describe(const Network& network);
/// Throws InputError.
Network parse_network(Json described);

/// Each is the largest over the ranks, nodes or links.
struct RoundLoad {
  struct Sent {
    double messages = 0;
    double bytes = 0;
  };
  Sent within_node;  ///< By a rank.
  Sent between_nodes;
  double node_bytes = 0;  ///< That leave a node.
  double link_bytes = 0;  ///< Through any link, the node's own included.
  double most_hops = 0;   ///< Beyond those between the first two nodes.
  double mean_hops = 0;   ///< Weighted by bytes.
};

/// The network must be that `for_nodes` of the run. A node is taken to receive as much as it sends.
RoundLoad route(const Round& round, const Network& network, Index ranks_per_node);

}  // namespace roofbeam::models
