#include "miniapps/mg/aggregates/plan/graph.hpp"

#include <algorithm>

namespace roofbeam::mg::aggregates {
namespace {

/// Ranks that have merged list their nodes one after another, so ghosts keep their owners' order.
class MergedGhosts {
 public:
  MergedGhosts(std::span<const GraphPart> parts, int rank, const std::function<int(int)>& holder_of)
      : holder_of_(holder_of) {
    for (const GraphPart& part : parts) {
      for (const RankNode ghost : part.border.ghosts) {
        if (holder_of(ghost.rank) != rank) ghosts_.push_back(held(ghost));
      }
    }
    std::ranges::sort(ghosts_);
    ghosts_.erase(std::ranges::unique(ghosts_).begin(), ghosts_.end());
  }

  Index place_of(RankNode ghost) const {
    return std::ranges::lower_bound(ghosts_, held(ghost)) - ghosts_.begin();
  }
  /// Their holders' own numbers are not known here, and no longer needed.
  std::vector<RankNode> listed() const {
    std::vector<RankNode> list;
    list.reserve(ghosts_.size());
    for (const auto& [holder, ghost] : ghosts_) list.push_back({holder, no_node});
    return list;
  }

 private:
  std::pair<int, RankNode> held(RankNode ghost) const { return {holder_of_(ghost.rank), ghost}; }

  const std::function<int(int)>& holder_of_;
  std::vector<std::pair<int, RankNode>> ghosts_;
};

}  // namespace

std::vector<Index> coalesced(std::span<const Index> pieces, Index nodes) {
  std::vector<Index> joined{0};
  for (const Index end : pieces) {
    const bool leaves_enough = 2 * (pieces.back() - end) >= nodes;
    if (end - joined.back() >= nodes && leaves_enough) joined.push_back(end);
  }
  if (joined.back() < pieces.back()) joined.push_back(pieces.back());
  return joined;
}

Border label_ghosts(std::span<const RankNode> sent, std::span<const RankNode> received, int rank, Index own,
                    std::span<NodeIndex> labels) {
  const auto is_foreign = [rank](RankNode each) { return each.rank != rank && each.node != no_node; };
  Border border;
  std::ranges::copy_if(sent, std::back_inserter(border.sent), is_foreign);
  std::ranges::copy_if(received, std::back_inserter(border.ghosts), is_foreign);
  sort_without_repeats(border.sent);
  sort_without_repeats(border.ghosts);
  std::ranges::transform(received, labels.begin(), [&](RankNode each) {
    return is_foreign(each) ? static_cast<NodeIndex>(own) + place_in(border.ghosts, each) : each.node;
  });
  return border;
}

GraphPart::GraphPart(const NodeGraph& graph) : border(graph.border) {
  links.reserve(graph.links);
  for (const GraphNode& node : graph.nodes.part({0, graph.size()})) {
    degrees.push_back(node.degree);
    walls.push_back(node.wall);
    links.insert(links.end(), node.first, node.first + node.degree);
  }
}

NodeGraph merged(std::span<const GraphPart> parts, std::span<const int> ranks,
                 const std::function<int(int)>& holder_of) {
  const int rank = ranks.front();
  NodeGraph graph;
  for (const GraphPart& part : parts) {
    graph.pieces.push_back(graph.size() + std::ssize(part.degrees));
    graph.links += std::ssize(part.links);
  }
  const MergedGhosts ghosts(parts, rank, holder_of);
  const auto number_of = [&](RankNode ghost) {
    if (holder_of(ghost.rank) != rank) return graph.size() + ghosts.place_of(ghost);
    return graph.pieces[std::ranges::lower_bound(ranks, ghost.rank) - ranks.begin()] + ghost.node;
  };
  GraphNode* node = graph.nodes.hold(graph.size());
  NodeLink* link = graph.stores.emplace_back().hold(graph.links);
  for (std::size_t p = 0; p < parts.size(); ++p) {
    const GraphPart& part = parts[p];
    std::vector<NodeIndex> numbers;
    numbers.reserve(part.degrees.size() + part.border.ghosts.size());
    for (Index own = graph.pieces[p]; own < graph.pieces[p + 1]; ++own) numbers.push_back(to_int(own));
    for (const RankNode ghost : part.border.ghosts) numbers.push_back(to_int(number_of(ghost)));
    std::ranges::transform(part.links, link,
                           [&](NodeLink each) { return NodeLink{numbers[each.to], each.conductance}; });
    for (std::size_t i = 0; i < part.degrees.size(); link += part.degrees[i++])
      *node++ = {link, part.degrees[i], part.walls[i]};
    for (const auto [peer, own] : part.border.sent) {
      if (holder_of(peer) != rank) graph.border.sent.push_back({holder_of(peer), numbers[own]});
    }
  }
  sort_without_repeats(graph.border.sent);
  graph.border.ghosts = ghosts.listed();
  return graph;
}

}  // namespace roofbeam::mg::aggregates
