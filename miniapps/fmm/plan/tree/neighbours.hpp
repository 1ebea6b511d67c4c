#pragma once

#include <bit>

#include "common/system/array.hpp"
#include "miniapps/fmm/plan/method.hpp"
#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

/// In each direction from a node: the node of its level there, or else a larger leaf, or else none.
using Around = std::array<int, 27>;

/// A child's neighbour is this child of this neighbour of its parent.
struct Cousin {
  std::uint8_t direction = 0;
  std::uint8_t octant = 0;
};

constexpr Cousin cousin_at(int octant, const BoxOffset& offset) {
  int direction = 0;
  int its_octant = 0;
  for (int axis = 0, digit = 1; axis < 3; ++axis, digit *= 3) {
    const int place = 2 + (octant >> axis & 1) + offset[axis];
    direction += place / 2 * digit;
    its_octant += place % 2 << axis;
  }
  return {static_cast<std::uint8_t>(direction), static_cast<std::uint8_t>(its_octant)};
}

constexpr Cousin cousin_of(int octant, int direction) {
  return cousin_at(octant, {step_along(direction, 0), step_along(direction, 1), step_along(direction, 2)});
}

/// By the child's octant and the direction.
inline constexpr auto cousins = [] {
  std::array<std::array<Cousin, 27>, 8> table{};
  for (int i = 0; i < 8 * 27; ++i) table[i / 27][i % 27] = cousin_of(i / 27, i % 27);
  return table;
}();

/// Nodes with their `Neighbours`, in the host's memory or a GPU's.
struct NeighbourView {
  const Node* nodes = nullptr;
  const int* places = nullptr;
  Around* table = nullptr;

  constexpr Around& around(int node) const { return table[places[node]]; }
  constexpr int neighbour_of_child(int parent, Cousin cousin) const {
    const int uncle = around(parent)[cousin.direction];
    return uncle == no_node || nodes[uncle].is_leaf() ? uncle : nodes[uncle].child(cousin.octant);
  }
};

/// A table of 27 for each node. The M2L lists follow from it, and would take seven times the room.
class Neighbours {
 public:
  /// Makes room for the nodes of these levels in their order, and sets the root's. A back end finds the
  /// others.
  void hold(const Tree& tree, const NodesByLevel& levels);

  NeighbourView view(const Tree& tree) const { return {tree.nodes.data(), places_.data(), around_.data()}; }
  Around& around(int node) { return around_[places_[node]]; }
  const Around& around(int node) const { return around_[places_[node]]; }

  /// Calls `visit(offset's index, source's number)` for the node's M2L list: the children of its parent's
  /// neighbours that have sources and do not touch it.
  template <class Visit>
  void for_each_well_separated(const Tree& tree, const Node& target, const Visit& visit) const {
    if (target.parent == no_node) return;
    const Around& of_parent = around(target.parent);
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = of_parent[direction];
      if (beside == no_node) continue;
      const Node& uncle = tree.nodes[beside];
      const auto& offsets = offsets_of_children[target.octant][direction];
      int child = uncle.first_child;
      for (unsigned octants = uncle.children; octants != 0; octants &= octants - 1, ++child) {
        const int offset = offsets[std::countr_zero(octants)];
        if (offset >= 0 && tree.nodes[child].count[source_set] > 0) visit(offset, child);
      }
    }
  }

 private:
  /// By the target's octant, the direction and the source's octant. Negative where the two touch.
  static const std::array<std::array<std::array<std::int16_t, 8>, 27>, 8> offsets_of_children;

  Buffer<int> places_;  ///< In `around_`, so that other ranks' nodes take no room there.
  Buffer<Around> around_;
};

}  // namespace roofbeam::fmm
