#pragma once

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

/// By the child's octant and the direction.
inline constexpr auto cousins = [] {
  std::array<std::array<Cousin, 27>, 8> table{};
  for (int octant = 0; octant < 8; ++octant) {
    for (int direction = 0; direction < 27; ++direction) {
      for (int axis = 0, digit = 1; axis < 3; ++axis, digit *= 3) {
        const int place = 2 + (octant >> axis & 1) + step_along(direction, axis);
        table[octant][direction].direction += static_cast<std::uint8_t>(place / 2 * digit);
        table[octant][direction].octant += static_cast<std::uint8_t>(place % 2 << axis);
      }
    }
  }
  return table;
}();

/// A table of 27 for each node. The M2L lists follow from it, and would take seven times the room.
class Neighbours {
 public:
  /// Makes room for the nodes of these levels, and sets the root's. A back end finds the others.
  void hold(const Tree& tree, const NodesByLevel& levels);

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
