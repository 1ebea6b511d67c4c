#include "miniapps/fmm/tree/census.hpp"

namespace roofbeam::fmm {
namespace {

double distinct(const Tree& tree, int number, Set set) {
  return static_cast<double>(tree.nodes[number].distinct(set));
}

void count_pairs(const Tree& tree, const SourceLists& p2p, bool mutual, models::FmmCensus& census) {
  for (Index i = 0; i < p2p.size(); ++i) {
    for (const Source& source : p2p.sources(i)) {
      const double sums = distinct(tree, p2p.target(i), target_set) * distinct(tree, source.node, source_set);
      census.pairs += source.mutual ? 2 * sums : sums;
      const bool is_larger = tree.nodes[source.node].level < tree.nodes[p2p.target(i)].level;
      (mutual && !is_larger ? census.mutual_sums : census.one_way_sums) += sums;
    }
  }
}

}  // namespace

models::FmmCensus take_census(const Tree& tree, const Neighbours& neighbours, const Lists& lists,
                              bool mutual) {
  models::FmmCensus census;
  for (const Node& node : tree.nodes) {
    if (!tree.owns(node)) continue;
    census.boxes += 1;
    if (node.count[target_set] > 0)
      neighbours.for_each_well_separated(tree, node, [&](int offset, int) { ++census.m2l[offset]; });
    if (!node.is_leaf()) continue;
    census.leaves += 1;
    census.sources += static_cast<double>(node.count[source_set]);
    census.targets += static_cast<double>(node.count[target_set]);
    census.sorted_points +=
        static_cast<double>((node.count[source_set] + (mutual ? 0 : node.count[target_set])) *
                            ceil_div(node.level, models::levels_in_a_pass));
  }
  count_pairs(tree, lists.p2p(), mutual, census);
  for (Index i = 0; i < lists.m2p().size(); ++i) {
    const auto boxes = static_cast<double>(lists.m2p().sources(i).size());
    census.adaptive_boxes += boxes;
    census.adaptive_points += boxes * distinct(tree, lists.m2p().target(i), target_set);
  }
  return census;
}

models::FmmCensus survey(std::span<const Strided> points, const Settings& settings) {
  Profiler profiler(1);
  const Region region(profiler, "survey");
  std::vector<Records> sets(points.size());
  Tree tree;
  plant_root(tree, points, sets, settings, {}, region);
  Sorter().grow(tree, sets, settings.leaf_size, {}, region);
  Neighbours neighbours;
  neighbours.find(tree, tree.levels(), region);
  Lists lists;
  lists.build(tree, neighbours, settings.mutual, models::FmmCosts(settings.modelled()).direct_limit, region);
  return take_census(tree, neighbours, lists, settings.mutual);
}

}  // namespace roofbeam::fmm
