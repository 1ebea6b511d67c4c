#include "miniapps/fmm/cpu/likely_errors.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/arithmetic/exposure.hpp"
#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/pair_sums.hpp"

namespace roofbeam::fmm::cpu {
namespace {

/// Adds squares to a leaf's sums, in units of the leaf's side.
template <class Exposure>
void add_from_box(const Tree& tree, const PointStore& store, const Node& leaf, const Centre& centre,
                  double side, double strength, const Exposure& exposure) {
  if (strength == 0) return;
  const Points targets = store.points(target_set, leaf);
  const Sums sums = store.sums(leaf);
  const double finer = in_units_of_leaf(tree.side_of(leaf), side);
  for (Index i = 0; i < targets.count; ++i) {
    const double square = strength * finer * exposure(squares_from(centre, side, targets.position(i)));
    sums[0][i] += square;
    sums[1][i] += square * finer;
  }
}

/// Into the first two sums.
void place_truncation(const Tree& tree, const Lists& lists, const PointStore& store, const FarField& far,
                      std::span<const double> incoming, const Region& region) {
  const SourceLists& m2p = lists.m2p;
  for_each_item(m2p.size(), 20'000, [&](Index list) {
    for (const Source& source : m2p.sources(list)) {
      const Node& box = tree.nodes[source.node];
      add_from_box(tree, store, tree.nodes[m2p.target(list)],
                   tree.seen_from_image(box.centre, 26 - source.image), tree.side_of(box),
                   far.strength(source.node), exposure_outside);
    }
  });
  const Index leaves = std::ssize(lists.leaves);
  const Tasks tasks(leaves, 100 * real(store.count(target_set)), region.threads(), 64);
  in_tasks(region, tasks, [&](Range task, Worker& /*worker*/) {
    for (const int number : std::span(lists.leaves).subspan(task.begin, task.size())) {
      const Node& leaf = tree.nodes[number];
      for (int box = number; box != no_node; box = tree.nodes[box].parent)
        add_from_box(tree, store, leaf, tree.nodes[box].centre, tree.side_of(tree.nodes[box]), incoming[box],
                     exposure_within);
      const Sums sums = store.sums(leaf);
      const double side = tree.side_of(leaf);
      for (Index i = 0; i < leaf.distinct(target_set); ++i) {
        sums[0][i] = std::sqrt(sums[0][i]) / side;
        sums[1][i] = std::sqrt(sums[1][i]) / side / side;
      }
    }
  });
}

/// Into the last two sums. P2P's rounding goes with the near charges, however little field they leave.
void place_rounding(const Tree& tree, const SourceLists& p2p, const PointStore& store) {
  for_each_item(p2p.size(), 3000, [&](Index list) {
    const Node& leaf = tree.nodes[p2p.target(list)];
    double squares = 0;
    for (const Source& source : p2p.sources(list)) {
      const Points sources = store.points(source_set, tree.nodes[source.node]);
      squares += std::transform_reduce(sources.charge, sources.charge + sources.count, sources.charge, 0.0);
    }
    const Sums sums = store.sums(leaf);
    const double side = tree.side_of(leaf);
    std::fill_n(sums[2], leaf.distinct(target_set), std::sqrt(squares) / side);
    std::fill_n(sums[3], leaf.distinct(target_set), std::sqrt(squares) / side / side);
  });
}

}  // namespace

std::vector<double> translated_strengths(const EssentialTree& tree, const FarField& far) {
  std::vector<double> translated(tree.nodes.size());
  for_each_item(std::ssize(tree.nodes), 1500, [&](Index number) {
    const Node& node = tree.nodes[number];
    if (!tree.owns(node) || node.count[target_set] == 0) return;
    double sum = 0;
    tree.neighbours.for_each_well_separated(tree, node,
                                            [&](int /*offset*/, int source) { sum += far.strength(source); });
    translated[number] = sum;
  });
  if (const Node& root = tree.nodes[0]; root.faces != 0 && root.count[source_set] > 0 && tree.owns(root))
    translated[0] = nearest_far_images * far.strength(0);
  return translated;
}

void add_p2l_strengths(const EssentialTree& tree, const PointStore& store, std::span<double> incoming) {
  const SourceLists& p2l = tree.lists.p2l;
  for_each_item(p2l.size(), 20'000, [&](Index list) {
    const Node& box = tree.nodes[p2l.target(list)];
    for (const Source& source : p2l.sources(list)) {
      const Points sources = store.points(source_set, tree.nodes[source.node]);
      const Centre centre = tree.seen_from_image(box.centre, source.image);
      const double side = tree.side_of(box);
      for (Index j = 0; j < sources.count; ++j)
        incoming[p2l.target(list)] += sources.charge[j] * sources.charge[j] *
                                      exposure_outside(squares_from(centre, side, sources.position(j)));
    }
  });
}

ByCause<Norms> place_likely_errors(const Region& region, const EssentialTree& tree, const PointStore& store,
                                   const FarField& far, std::span<const double> incoming) {
  place_truncation(tree, tree.lists, store, far, incoming, region);
  place_rounding(tree, tree.lists.p2p, store);
  const Sums sums = store.sums(0);
  const auto squares_from_row = [&](int first) {
    return sum_of_pairs(store.count(target_set),
                        [&](Index i) { return Norms{squared(sums[first][i]), squared(sums[first + 1][i])}; });
  };
  return {squares_from_row(0), squares_from_row(2)};
}

void mix_likely_errors(const PointStore& store, const ByCause<std::array<double, 2>>& factors) {
  const Sums sums = store.sums(0);
  share_among_threads(store.count(target_set), points_worth_a_thread, [&](Range mine, int /*thread*/) {
    for (Index i = mine.begin; i < mine.end; ++i) {
      for (int kind = 0; kind < 2; ++kind)
        sums[kind][i] = factors.truncation[kind] * sums[kind][i] +
                        factors.rounding[kind] * std::exchange(sums[2 + kind][i], 0);
    }
  });
}

}  // namespace roofbeam::fmm::cpu
