#include "miniapps/fmm/plan/tree/tree.hpp"

#include <algorithm>

namespace roofbeam::fmm {

void Tree::plant(const Centre& centre, double root_side, const std::array<Index, 2>& count, bool periodic) {
  side = root_side;
  rank = 0;
  filled = {};
  may_split = nullptr;
  named.clear();
  nodes.assign(1, {.centre = centre, .count = count, .faces = static_cast<std::uint8_t>(periodic ? 63 : 0)});
}

int Tree::add_child(int parent, int octant, const std::array<Index, 2>& count) {
  const int number = to_int(nodes.size());
  nodes.emplace_back();
  make_child(number, parent, octant, count);
  return number;
}

void Tree::make_child(int number, int parent, int octant, const std::array<Index, 2>& count) {
  Node& above = nodes[parent];
  if (above.is_leaf()) above.first_child = number;
  above.children |= static_cast<std::uint8_t>(1U << octant);
  Node child{.centre = above.centre,
             .count = count,
             .parent = parent,
             .owner = above.owner,
             .level = static_cast<std::int16_t>(above.level + 1),
             .octant = static_cast<std::uint8_t>(octant),
             .faces = static_cast<std::uint8_t>(above.faces & ((7 - octant) | octant << 3))};
  const double quarter = side_of(above) / 4;
  for (int axis = 0; axis < 3; ++axis)
    move_along(child.centre, axis, (octant >> axis & 1) != 0 ? quarter : -quarter);
  nodes[number] = child;
}

void Tree::name_new_nodes() {
  for (int number = 0; number < std::ssize(nodes); ++number) {
    if (nodes[number].name != no_node) continue;
    nodes[number].name = to_int(named.size());
    named.push_back(number);
  }
}

void Tree::narrow_to(int team) {
  rank = team;
  for (Node& node : nodes) node.has_own_part = false;
  for (auto node = nodes.rbegin(); node->parent != no_node; ++node)
    nodes[node->parent].has_own_part |= has_part_in(*node);
}

Path Tree::path_to(const Node& node) const {
  Path path(node.level, 0);
  for (const Node* box = &node; box->parent != no_node; box = &nodes[box->parent])
    path[box->level - 1] = static_cast<char>(box->octant);
  return path;
}

double Tree::filled_share(const Node& node) const {
  if (node.level >= filled.level) return 1;
  Shape corner{};
  for (const Node* box = &node; box->parent != no_node; box = &nodes[box->parent]) {
    for (int axis = 0; axis < 3; ++axis)
      corner[axis] += Index{box->octant >> axis & 1} << (filled.level - box->level);
  }
  const Index cells = Index{1} << (filled.level - node.level);
  double inside = 1;
  for (int axis = 0; axis < 3; ++axis)
    inside *= real(
        std::max<Index>(1, common_part({corner[axis], corner[axis] + cells}, filled.cells[axis]).size()));
  return inside / cubed(real(cells));
}

NodesByLevel Tree::levels() const {
  NodesByLevel all;
  std::vector<int> next;
  if (has_part_in(nodes[0])) next.push_back(0);
  while (!next.empty()) {
    all.emplace_back().swap(next);
    for (const int number : all.back()) {
      for (int child = nodes[number].first_child; child < nodes[number].end_of_children(); ++child) {
        if (has_part_in(nodes[child])) next.push_back(child);
      }
    }
  }
  return all;
}

NodesByLevel Tree::all_levels() const {
  NodesByLevel all;
  for (int number = 0; number < std::ssize(nodes); ++number) {
    if (nodes[number].level == std::ssize(all)) all.emplace_back();
    all[nodes[number].level].push_back(number);
  }
  return all;
}

}  // namespace roofbeam::fmm
