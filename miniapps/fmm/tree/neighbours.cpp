#include "miniapps/fmm/tree/neighbours.hpp"

namespace roofbeam::fmm {
namespace {

/// A child's neighbour is this child of this neighbour of its parent.
struct Cousin {
  std::uint8_t direction = 0;
  std::uint8_t octant = 0;
};

constexpr auto cousins = [] {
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

constexpr std::int16_t offset_between(int target_octant, int direction, int source_octant) {
  models::BoxOffset offset{};
  for (int axis = 0; axis < 3; ++axis)
    offset[axis] =
        2 * step_along(direction, axis) + (source_octant >> axis & 1) - (target_octant >> axis & 1);
  return static_cast<std::int16_t>(models::is_well_separated(offset) ? models::offset_index(offset) : -1);
}

Around around_child(const Tree& tree, const Around& of_parent, int octant) {
  Around around{};
  for (int direction = 0; direction < 27; ++direction) {
    const Cousin cousin = cousins[octant][direction];
    const int uncle = of_parent[cousin.direction];
    around[direction] =
        uncle == no_node || tree.nodes[uncle].is_leaf() ? uncle : tree.nodes[uncle].child(cousin.octant);
  }
  return around;
}

}  // namespace

constinit const decltype(Neighbours::offsets_of_children) Neighbours::offsets_of_children = [] {
  std::remove_const_t<decltype(offsets_of_children)> table{};
  for (int target = 0; target < 8; ++target) {
    for (int direction = 0; direction < 27; ++direction) {
      for (int source = 0; source < 8; ++source)
        table[target][direction][source] = offset_between(target, direction, source);
    }
  }
  return table;
}();

void Neighbours::find(const Tree& tree, const std::vector<std::vector<int>>& levels, const Region& region) {
  places_.hold(std::ssize(tree.nodes));
  int count = 0;
  for (const std::vector<int>& level : levels) {
    for (const int number : level) places_[number] = count++;
  }
  around_.hold(std::max(1, count));
  around_[0].fill(tree.nodes[0].faces != 0 ? 0 : no_node);
  around_[0][no_direction] = 0;
  region.parallel([&](Worker& /*worker*/) {
    for (std::size_t level = 1; level < levels.size(); ++level) {
#pragma omp for
      for (const int number : levels[level]) {
        const Node& node = tree.nodes[number];
        around_[places_[number]] = around_child(tree, around(node.parent), node.octant);
      }
    }
  });
}

}  // namespace roofbeam::fmm
