#pragma once

#include "miniapps/mg/aggregates/plan/graph.hpp"

namespace roofbeam::mg::aggregates {

/// Eliminates the n nodes of a graph without ghosts, by the star-mesh transform, which never subtracts.
/// Row i has the inverse of its pivot at i, and then its conductances to the nodes after it. Without a wall,
/// the last pivot is exactly zero, and stands as zero. A further row has each node's share of all links.
std::vector<double> eliminate(const NodeGraph& graph);

}  // namespace roofbeam::mg::aggregates
