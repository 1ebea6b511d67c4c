#pragma once

// Grows aggregates from seeds.
//
// A node's weight is its strongest link, or a sixth of all its conductances if that is more. It may join an
// aggregate while its weight times its resistance to the seed is small. That bounds how much of an error can
// escape both the smoother and the next level, whatever the contrast of k.

#include <algorithm>
#include <cmath>

#include "miniapps/mg/aggregates/plan/border.hpp"

namespace roofbeam::mg::aggregates::cpu {

/// Negative for a node that its wall holds so firmly that the smoother can deal with it.
inline float weight_of(float strongest, float links, float wall) {
  const float even_share = (links + wall) * (1.0F / 6);
  const float weight = strongest > even_share ? strongest : even_share;
  return wall < links ? weight : -weight;
}

/// The nodes of one tile or block. `Network::for_each_link(node, visit(other, conductance))` gives the links
/// within it, and may add links of no conductance up to a margin beyond it.
class AggregateGrowth {
 public:
  struct Node {
    NodeIndex label;  ///< From 1. Zero is none, and -1 - c marks the candidate c of the aggregate that grows.
    float weight;     ///< Not positive for a node that must stay out.
    float resistance;  ///< To its seed.
  };

  void start(Index size, Index margin) {
    room_.assign(size + 2 * margin, {});
    nodes_ = room_.data() + margin;
    size_ = static_cast<NodeIndex>(size);
    labels_ = 0;
  }
  Node& operator[](Index node) const { return nodes_[node]; }
  NodeIndex new_label() { return ++labels_; }

  template <class Network>
  void grow_over_the_rest(const Network& network, float laxity) {
    for (NodeIndex seed = 0; seed < size_; ++seed) {
      if (nodes_[seed].label != 0 || nodes_[seed].weight <= 0) continue;
      const int members = grow(network, seed, growth_limit * laxity);
      if (members <= most_in_remnant) join_neighbour(network, members, joining_limit * laxity);
    }
  }

  /// Numbers the aggregates from zero in the order of their first nodes, and returns how many there are.
  NodeIndex renumber() {
    numbers_.assign(labels_ + 1, 0);
    numbers_[0] = no_node;
    NodeIndex count = 0;
    for (NodeIndex node = 0; node < size_; ++node) {
      NodeIndex& number = numbers_[nodes_[node].label];
      const bool is_new = number == 0;
      count += is_new ? 1 : 0;
      number = is_new ? count : number;
    }
    for (NodeIndex label = 1; label <= labels_; ++label) --numbers_[label];
    return count;
  }
  NodeIndex number_of(Index node) const { return numbers_[nodes_[node].label]; }

 private:
  static constexpr int most_members = 8;
  static constexpr int most_candidates = 32;
  static constexpr int most_in_remnant = 2;
  static constexpr float growth_limit = 3.01F;
  static constexpr float joining_limit = 6;

  /// A candidate's resistance to the seed is taken as drop / conductance, over its links to the members.
  struct Candidates {
    int count = 0;
    std::array<NodeIndex, most_candidates> node;
    std::array<float, most_candidates> conductance, drop, cost;
  };

  void offer(NodeIndex other, float link, float resistance, float limit, Candidates& candidates) const {
    Node& node = nodes_[other];
    if (node.label > 0 || node.weight <= 0 || 2 * limit * link <= node.weight) return;
    if (node.label == 0) {
      if (candidates.count == most_candidates) return;
      const int c = candidates.count++;
      candidates.node[c] = other;
      candidates.conductance[c] = 0;
      candidates.drop[c] = 1;
      node.label = -1 - c;
    }
    const int c = -1 - node.label;
    candidates.conductance[c] += link;
    candidates.drop[c] += link * resistance;
    candidates.cost[c] = node.weight * candidates.drop[c] / candidates.conductance[c];
  }

  template <class Network>
  int grow(const Network& network, NodeIndex seed, float limit) {
    const NodeIndex label = new_label();
    Candidates candidates;
    int members = 0;
    for (NodeIndex newest = seed;;) {
      nodes_[newest].label = label;
      members_[members++] = newest;
      if (members == most_members) break;
      const float resistance = nodes_[newest].resistance;
      network.for_each_link(
          newest, [&](NodeIndex other, float link) { offer(other, link, resistance, limit, candidates); });
      int best = -1;
      float least = limit;
      // The first of nearly equal ones wins, so that a regular level gets regular aggregates.
      for (int c = 0; c < candidates.count; ++c) {
        const bool is_better = candidates.cost[c] < least;
        best = is_better ? c : best;
        least = is_better ? 0.999F * candidates.cost[c] : least;
      }
      if (best < 0) break;
      newest = candidates.node[best];
      nodes_[newest].resistance = candidates.drop[best] / candidates.conductance[best];
      candidates.cost[best] = HUGE_VALF;
    }
    for (int c = 0; c < candidates.count; ++c) {
      NodeIndex& mark = nodes_[candidates.node[c]].label;
      mark = std::max(mark, 0);
    }
    return members;
  }

  template <class Network>
  void join_neighbour(const Network& network, int members, float limit) {
    NodeIndex host = 0;
    float least = HUGE_VALF;
    float weight = 0;
    for (int m = 0; m < members; ++m) {
      weight += nodes_[members_[m]].weight;
      network.for_each_link(members_[m], [&](NodeIndex other, float link) {
        const Node& node = nodes_[other];
        const float resistance = node.resistance + 1 / link;
        const bool is_better = node.label > 0 && node.label != labels_ && resistance < least;
        host = is_better ? node.label : host;
        least = is_better ? resistance : least;
      });
    }
    if (least * weight > limit) return;
    --labels_;
    for (int m = 0; m < members; ++m) {
      nodes_[members_[m]].label = host;
      nodes_[members_[m]].resistance += least;
    }
  }

  std::vector<Node> room_;
  Node* nodes_ = nullptr;
  NodeIndex size_ = 0;
  NodeIndex labels_ = 0;
  std::array<NodeIndex, most_members> members_{};
  std::vector<NodeIndex> numbers_;
};

}  // namespace roofbeam::mg::aggregates::cpu
