#pragma once

// The rules by which a box's lists follow from the neighbours. Kernels run them too, so they neither recurse
// nor allocate.

#include "miniapps/fmm/plan/tree/lists.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {

enum ListKind : std::uint8_t { p2p_list, m2p_list, p2l_list };
inline constexpr std::array all_lists{&Lists::p2p, &Lists::m2p, &Lists::p2l};

class ListRules {
 public:
  /// `mutual` if the sources are the targets.
  constexpr ListRules(const NeighbourView& tree, int rank, bool mutual, Index direct_limit)
      : tree_(tree), rank_(rank), mutual_(mutual), direct_limit_(direct_limit) {}

  /// Calls `add(kind, source)` for all that acts on a box of this rank.
  template <class Add>
  constexpr void list_sources_of(int number, const Add& add) const {
    const Node& node = tree_.nodes[number];
    if (node.count[target_set] == 0) return;
    if (!is_small(node)) for_each_distant_leaf(number, [&](const Source& source) { add(p2l_list, source); });
    if (!node.is_leaf()) return;
    add_touching(number, add);
    const auto add_larger = [&](const Source& source) {
      if (!is_mutual(source.node)) add(p2p_list, source);
    };
    for (int box = number; box != no_node && is_small(tree_.nodes[box]); box = tree_.nodes[box].parent)
      for_each_distant_leaf(box, add_larger);
  }

 private:
  /// A few sources, each once, although a large leaf lies in several directions.
  class DistinctSources {
   public:
    constexpr bool insert(int node, int image) {
      const Index key = Index{node} * 27 + image;
      for (int i = 0; i < count_; ++i) {
        if (keys_[i] == key) return false;
      }
      keys_[count_++] = key;
      return true;
    }

   private:
    std::array<Index, 54> keys_;
    int count_ = 0;
  };

  constexpr bool is_small(const Node& node) const { return node.is_small(direct_limit_); }
  constexpr bool is_mutual(int source) const { return mutual_ && tree_.nodes[source].owner == rank_; }
  constexpr bool is_source(int number) const {
    return number != no_node && tree_.nodes[number].count[source_set] > 0;
  }
  constexpr bool is_source_leaf(int number) const {
    return is_source(number) && tree_.nodes[number].is_leaf();
  }

  /// Goes through the nodes under a box in Morton order, and into those for which `enters(number)`.
  template <class Enters>
  constexpr void walk_under(int box, const Enters& enters) const {
    const Node* const nodes = tree_.nodes;
    for (int number = nodes[box].first_child;;) {
      if (enters(number) && !nodes[number].is_leaf()) {
        number = nodes[number].first_child;
        continue;
      }
      while (number + 1 == nodes[nodes[number].parent].end_of_children()) {
        number = nodes[number].parent;
        if (number == box) return;
      }
      ++number;
    }
  }

  /// A mutual pair is in the list of the larger leaf, or of the one that has the other in an upper direction.
  template <class Add>
  constexpr void add_touching(int number, const Add& add) const {
    const Node& leaf = tree_.nodes[number];
    if (is_source(number)) add(p2p_list, Source{number});
    DistinctSources larger;
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = tree_.around(number)[direction];
      if (direction == no_direction || !is_source(beside)) continue;
      const Node& other = tree_.nodes[beside];
      const Source source{beside, static_cast<std::uint8_t>(leaf.image_towards(direction)),
                          is_mutual(beside)};
      if (!other.is_leaf()) {
        add_finer(beside, direction, source.image, add);
      } else if (other.level < leaf.level ? !source.mutual && larger.insert(beside, source.image)
                                          : !source.mutual || direction > no_direction) {
        add(p2p_list, source);
      }
    }
  }

  /// What lies under a box that touches the leaf.
  template <class Add>
  constexpr void add_finer(int box, int direction, std::uint8_t image, const Add& add) const {
    walk_under(box, [&](int number) {
      const Node& part = tree_.nodes[number];
      if (!is_source(number)) return false;
      const bool touches = faces_back(part.octant, direction);
      if (is_small(part) || (touches && part.is_leaf())) {
        add_whole(number, image, add);
        return false;
      }
      if (!touches) add(m2p_list, Source{number, image});
      return touches;
    });
  }

  template <class Add>
  constexpr void add_whole(int box, std::uint8_t image, const Add& add) const {
    if (!is_mutual(box) || tree_.nodes[box].is_leaf()) {
      add(p2p_list, Source{box, image, is_mutual(box)});
      return;
    }
    walk_under(box, [&](int number) {
      if (tree_.nodes[number].is_leaf()) add(p2p_list, Source{number, image, true});
      return true;
    });
  }

  /// The leaves that touch a node's parent, and not the node.
  template <class Visit>
  constexpr void for_each_distant_leaf(int number, const Visit& visit) const {
    const Node& node = tree_.nodes[number];
    if (node.parent == no_node) return;
    const Around& of_parent = tree_.around(node.parent);
    int first = 0;
    while (first < 27 && !is_source_leaf(of_parent[first])) ++first;
    if (first == 27) return;
    DistinctSources seen;
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = tree_.around(number)[direction];
      if (beside != no_node && tree_.nodes[beside].level < node.level)
        seen.insert(beside, node.image_towards(direction));
    }
    for (int direction = first; direction < 27; ++direction) {
      if (!is_source_leaf(of_parent[direction])) continue;
      const int image = tree_.nodes[node.parent].image_towards(direction);
      if (seen.insert(of_parent[direction], image))
        visit(Source{of_parent[direction], static_cast<std::uint8_t>(image)});
    }
  }

  NeighbourView tree_;
  int rank_;
  bool mutual_;
  Index direct_limit_;
};

}  // namespace roofbeam::fmm
