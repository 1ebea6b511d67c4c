#include "miniapps/fmm/plan/tree/outline.hpp"

#include <ranges>

namespace roofbeam::fmm {
namespace {

constexpr Directions all_directions = (1U << 27) - 1;
constexpr Directions itself = 1U << no_direction;

/// Where a child's neighbours in these directions lie, as seen from its parent.
Directions seen_from_parent(int octant, Directions of_child) {
  Directions of_parent = 0;
  for (; of_child != 0; of_child &= of_child - 1)
    of_parent |= 1U << cousins[octant][std::countr_zero(of_child)].direction;
  return of_parent;
}

/// The directions in which a child touches these neighbours of its parent.
Directions seen_from_child(int octant, Directions of_parent) {
  Directions of_child = 0;
  for (int direction = 0; direction < 27; ++direction)
    of_child |= ((of_parent & ~itself) >> cousins[octant][direction].direction & 1) << direction;
  return of_child;
}

void report_on(const Tree& tree, int number, Directions opened, std::vector<BoxReport>& reports) {
  const Node& node = tree.nodes[number];
  reports.push_back({node.count, node.name, node.owner, opened != 0 ? node.children : std::uint8_t{0},
                     node.shared, node.coincident});
  for (int child = node.first_child; opened != 0 && child < node.end_of_children(); ++child)
    report_on(tree, child, seen_from_child(tree.nodes[child].octant, opened), reports);
}

void take_report(Tree& tree, int number, const BoxReport*& next) {
  const BoxReport& report = *next++;
  Node& node = tree.nodes[number];
  node.count = report.count;
  node.name = report.name;
  node.owner = report.owner;
  node.shared = report.shared;
  node.coincident = report.coincident;
  const int first = to_int(tree.nodes.size());
  for (unsigned octants = report.children; octants != 0; octants &= octants - 1)
    tree.add_child(number, std::countr_zero(octants), {});
  for (int child = 0; child < std::popcount(report.children); ++child) take_report(tree, first + child, next);
}

}  // namespace

Surroundings::Surroundings(const Tree& tree, const NodesByLevel& levels, const Neighbours& neighbours)
    : tree_(tree), needs_(tree.nodes.size()) {
  for (const std::vector<int>& level : std::views::reverse(levels)) {
    for (const int number : level) look_around(number, neighbours.around(number));
  }
}

/// The lists of a box come from its own neighbours and its parent's. Those follow from some of their
/// ancestors' neighbours, and further up mostly from none but the ancestor itself.
void Surroundings::look_around(int number, const Around& around) {
  const Node& node = tree_.nodes[number];
  bool is_listed = tree_.owns(node);
  for (int child = node.first_child; !is_listed && child < node.end_of_children(); ++child)
    is_listed = tree_.owns(tree_.nodes[child]);
  const Directions needed = is_listed ? all_directions : needs_[number].around;
  if (node.parent != no_node && !tree_.owns(node))
    needs_[node.parent].around |= seen_from_parent(node.octant, needed);
  for (int direction = 0; direction < 27; ++direction) {
    if (around[direction] == no_node || (needed >> direction & 1) == 0) continue;
    Need& need = needs_[around[direction]];
    need.is_open = true;
    need.has_near_children |= is_listed;
    const Node& other = tree_.nodes[around[direction]];
    if (other.level == node.level && (node.is_leaf() || other.is_leaf()))
      open_towards(around[direction], 1U << (26 - direction));
  }
}

void Surroundings::open_towards(int number, Directions directions) {
  const Node& node = tree_.nodes[number];
  if (directions == 0 || (tree_.owns(node) && !node.is_shared())) return;
  needs_[number].is_open = needs_[number].has_near_children = true;
  if (node.is_leaf()) needs_[number].facing |= directions;
  for (int child = node.first_child; child < node.end_of_children(); ++child)
    open_towards(child, seen_from_child(tree_.nodes[child].octant, directions));
}

bool Surroundings::is_near(int number) const {
  const int parent = tree_.nodes[number].parent;
  return needs_[number].has_near_children || (parent != no_node && needs_[parent].has_near_children);
}

std::vector<BoxReport> answer(const Tree& tree, std::span<const BoxQuestion> questions) {
  std::vector<BoxReport> reports;
  for (const BoxQuestion& question : questions)
    report_on(tree, tree.named[question.name], question.opened, reports);
  return reports;
}

void graft(Tree& tree, std::span<const int> asked, std::span<const BoxReport> reports) {
  const BoxReport* next = reports.data();
  for (const int number : asked) take_report(tree, number, next);
}

void prune(Tree& tree, const Surroundings& surroundings) {
  std::vector<int> places(tree.nodes.size(), no_node);
  int kept = 0;
  for (int number = 0; number < std::ssize(places); ++number) {
    Node node = tree.nodes[number];
    if (node.parent != no_node) {
      if (places[node.parent] == no_node || !surroundings.is_open(node.parent)) continue;
      node.parent = places[node.parent];
      if (int& first = tree.nodes[node.parent].first_child; first == no_node) first = kept;
    }
    node.first_child = no_node;
    if (!surroundings.is_open(number)) node.children = 0;
    if (tree.has_part_in(node)) tree.named[node.name] = kept;
    tree.nodes[places[number] = kept++] = node;
  }
  tree.nodes.resize(kept);
}

}  // namespace roofbeam::fmm
