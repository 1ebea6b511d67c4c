#pragma once

// Which nodes of a level pass between ranks.

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "common/parallel/box.hpp"

namespace roofbeam::mg::aggregates {

/// Numbers a rank's nodes. It is narrow because indices are half of a graph's memory traffic.
using NodeIndex = std::int32_t;
inline constexpr NodeIndex no_node = -1;
inline constexpr int no_rank = -1;

struct RankNode {
  int rank;
  NodeIndex node;

  friend auto operator<=>(const RankNode&, const RankNode&) = default;
};

/// Both lists go by rank, and two ranks list the nodes that they share in the same order.
struct Border {
  std::vector<RankNode> sent;    ///< This rank's nodes, each with a rank that has a ghost of it.
  std::vector<RankNode> ghosts;  ///< On a graph, each has its owner's number. On the grid, it has its place.
};

/// The part of such a list that concerns one rank.
struct RankRun {
  int rank;
  Range nodes;
};
std::vector<RankRun> runs_of(std::span<const RankNode> list);
/// Each rank's nodes keep their order.
std::vector<RankNode> grouped_by_rank(std::span<const RankNode> list);

void sort_without_repeats(std::vector<RankNode>& list);
/// Its place in a sorted list that has it.
NodeIndex place_in(std::span<const RankNode> list, RankNode node);

}  // namespace roofbeam::mg::aggregates
