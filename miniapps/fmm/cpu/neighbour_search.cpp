#include "miniapps/fmm/cpu/neighbour_search.hpp"

#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {

void search_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours) {
  neighbours.hold(tree, levels);
  const NeighbourView view = neighbours.view(tree);
  for (std::size_t level = 1; level < levels.size(); ++level) {
    const std::span numbers(levels[level]);
    const int team = team_for_boxes(std::ssize(numbers), region.threads());
    in_shares(region, team, std::ssize(numbers), [&](Range mine, Worker& /*worker*/) {
      for (const int number : numbers.subspan(mine.begin, mine.size())) {
        const Node& node = tree.nodes[number];
        Around found{};
        for (int direction = 0; direction < 27; ++direction)
          found[direction] = view.neighbour_of_child(node.parent, cousins[node.octant][direction]);
        view.around(number) = found;
      }
    });
  }
}

}  // namespace roofbeam::fmm::cpu
