#include "miniapps/fmm/cpu/neighbour_search.hpp"

#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {
namespace {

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

void search_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours) {
  neighbours.hold(tree, levels);
  for (std::size_t level = 1; level < levels.size(); ++level) {
    const std::span numbers(levels[level]);
    const int team = team_for_boxes(std::ssize(numbers), region.threads());
    in_shares(region, team, std::ssize(numbers), [&](Range mine, Worker& /*worker*/) {
      for (const int number : numbers.subspan(mine.begin, mine.size())) {
        const Node& node = tree.nodes[number];
        neighbours.around(number) = around_child(tree, neighbours.around(node.parent), node.octant);
      }
    });
  }
}

}  // namespace roofbeam::fmm::cpu
