#include "miniapps/fmm/model/survey.hpp"

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"

namespace roofbeam::fmm {
namespace {

double distinct(const Tree& tree, int number, Set set) {
  return static_cast<double>(tree.nodes[number].distinct(set));
}

void count_pairs(const Tree& tree, const SourceLists& p2p, bool mutual, Census& census) {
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

Census take_census(const EssentialTree& tree, bool mutual) {
  Census census;
  for (const Node& node : tree.nodes) {
    if (!tree.owns(node)) continue;
    census.boxes += 1;
    if (node.count[target_set] > 0)
      tree.neighbours.for_each_well_separated(tree, node, [&](int offset, int) { ++census.m2l[offset]; });
    if (!node.is_leaf()) continue;
    census.leaves += 1;
    census.sources += static_cast<double>(node.count[source_set]);
    census.targets += static_cast<double>(node.count[target_set]);
    census.sorted_points +=
        static_cast<double>((node.count[source_set] + (mutual ? 0 : node.count[target_set])) *
                            ceil_div(node.level, levels_in_a_pass));
  }
  census.idle_ranks = census.leaves == 0 ? 1 : 0;
  count_pairs(tree, tree.lists.p2p, mutual, census);
  for (Index i = 0; i < tree.lists.m2p.size(); ++i) {
    const auto boxes = static_cast<double>(tree.lists.m2p.sources(i).size());
    census.adaptive_boxes += boxes;
    census.adaptive_points += boxes * distinct(tree, tree.lists.m2p.target(i), target_set);
  }
  return census;
}

Census survey(const Strided& points, const Plan& plan) {
  Profiler profiler(1);
  const Region region(profiler, "survey");
  // The plan's own target may be another machine.
  const std::unique_ptr<Operations> operations = backend_for(Target())();
  Records records(operations->memory());
  EssentialTree tree;
  plant_root(tree, operations->fill_records(region, points, plan.period, records),
             {points.count, points.count}, plan);
  operations->sort(region, plan, tree, {&records, 1}, plan.leaf_size, {});
  tree.by_level = tree.levels();
  operations->find_neighbours(region, tree, tree.by_level, tree.neighbours);
  operations->make_lists(region, plan, tree);
  return take_census(tree, plan.mutual);
}

}  // namespace roofbeam::fmm
