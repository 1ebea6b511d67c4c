#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {
namespace {

constexpr std::int16_t offset_between(int target_octant, int direction, int source_octant) {
  BoxOffset offset{};
  for (int axis = 0; axis < 3; ++axis)
    offset[axis] =
        2 * step_along(direction, axis) + (source_octant >> axis & 1) - (target_octant >> axis & 1);
  return static_cast<std::int16_t>(is_well_separated(offset) ? offset_index(offset) : -1);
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

void Neighbours::hold(const Tree& tree, const NodesByLevel& levels) {
  places_.hold(std::ssize(tree.nodes));
  int count = 0;
  for (const std::vector<int>& level : levels) {
    for (const int number : level) places_[number] = count++;
  }
  around_.hold(std::max(1, count));
  around_[0].fill(tree.nodes[0].faces != 0 ? 0 : no_node);
  around_[0][no_direction] = 0;
}

}  // namespace roofbeam::fmm
