#pragma once

// A coarse level while the hierarchy is being built, on the host.
//
// Every level is a network: (A x)_i = wall_i x_i + Σ_j w_ij (x_i - x_j). No diagonal is stored, so nothing
// weak is ever the difference of two strong things, and floats bear a contrast of 1e12.

#include <functional>

#include "common/system/array.hpp"
#include "miniapps/mg/aggregates/plan/border.hpp"

namespace roofbeam::mg::aggregates {

struct NodeLink {
  NodeIndex to;
  float conductance;
};

struct GraphNode {
  const NodeLink* first;
  NodeIndex degree;
  float wall;

  std::span<const NodeLink> links() const { return {first, static_cast<std::size_t>(degree)}; }
};

/// One rank's part. Both ends list a link. Ghosts are numbered after the rank's own nodes.
struct NodeGraph {
  Index size() const { return pieces.back(); }

  /// Where the compact pieces of the graph begin, and where the last ends.
  std::vector<Index> pieces{0};
  Buffer<GraphNode> nodes;
  std::vector<Buffer<NodeLink>> stores;  ///< What the nodes point into.
  Index links = 0;
  Border border;
};

/// Joins neighbouring pieces until they have about so many nodes, or more.
std::vector<Index> coalesced(std::span<const Index> pieces, Index nodes);

/// Which aggregate each node of a level is in, or `no_node` for one that is left to the smoother.
struct Aggregation {
  Index size() const { return pieces.back(); }
  NodeIndex* of() const { return labels.data() + margin; }

  Buffer<NodeIndex> labels;  ///< By the grid's places or the graph's numbers, ghosts included.
  Index margin = 0;
  std::vector<Index> blocks;     ///< On a graph, where the runs of nodes begin that were coarsened apart.
  std::vector<Index> pieces{0};  ///< Where the aggregates of each block or tile begin.
};

/// From the aggregates of the nodes that a level sent and received, gives its ghosts their aggregates'
/// numbers on this rank, and returns the border of the next level.
Border label_ghosts(std::span<const RankNode> sent, std::span<const RankNode> received, int rank, Index own,
                    std::span<NodeIndex> labels);

/// A rank's graph on its way to another rank.
struct GraphPart {
  GraphPart() = default;
  explicit GraphPart(const NodeGraph& graph);

  std::vector<NodeIndex> degrees;
  std::vector<float> walls;
  std::vector<NodeLink> links;
  Border border;
};

/// The parts of these ranks, which rise, as one graph. `holder_of` says where any rank's nodes have gone.
NodeGraph merged(std::span<const GraphPart> parts, std::span<const int> ranks,
                 const std::function<int(int)>& holder_of);

}  // namespace roofbeam::mg::aggregates
