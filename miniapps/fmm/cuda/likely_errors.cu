#include "miniapps/fmm/cuda/likely_errors.hpp"

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/arithmetic/exposure.hpp"

namespace roofbeam::fmm::cuda {
namespace {

/// Adds squares to the first two sums of a leaf, in units of its side.
ROOFBEAM_INLINE void add_from_box(const TreeView& tree, const PointView& points, const Node& leaf,
                                  const Centre& centre, double side, double strength, bool is_within) {
  const double finer = in_units_of_leaf(tree.side_of(leaf), side);
  const Range targets = points_of(leaf, target_set);
  for (Index i = targets.begin; strength != 0 && i < targets.end; ++i) {
    const Position squares = squares_from(centre, side, points.of[target_set][i].at);
    const double square =
        strength * finer * (is_within ? exposure_within(squares) : exposure_outside(squares));
    points.sum(0, i) += square;
    points.sum(1, i) += square * finer;
  }
}

}  // namespace

void add_p2l_strengths(const EssentialTree& tree, const TreeView& boxes, const PointView& points,
                       std::span<double> incoming) {
  const ListView lists = boxes.lists[p2l_list];
  const gpu::Room<double> room(lists.size);
  double* const sums = room.data();
  gpu::for_each(lists.size, [=] ROOFBEAM_ON_GPU(Index list) {
    const Node& box = boxes.nodes[lists.targets[list]];
    double sum = 0;
    for (Index i = lists.starts[list]; i < lists.starts[list + 1]; ++i) {
      const Centre centre = seen_from_image(box.centre, lists.sources[i].image, boxes.side);
      const Range sources = points_of(boxes.nodes[lists.sources[i].node], source_set);
      for (Index j = sources.begin; j < sources.end; ++j) {
        const Point source = points.of[source_set][j];
        sum += source.charge * source.charge *
               exposure_outside(squares_from(centre, boxes.side_of(box), source.at));
      }
    }
    sums[list] = sum;
  });
  for (Index list = 0; const double sum : gpu::fetch(sums, lists.size))
    incoming[tree.lists.p2l.target(list++)] += sum;
}

void place_likely_errors(const EssentialTree& tree, const TreeView& boxes, const PointView& points,
                         const double* strengths, std::span<const double> incoming) {
  const ListView m2p = boxes.lists[m2p_list];
  gpu::for_each(m2p.size, [=] ROOFBEAM_ON_GPU(Index list) {
    for (Index i = m2p.starts[list]; i < m2p.starts[list + 1]; ++i) {
      const Node& box = boxes.nodes[m2p.sources[i].node];
      add_from_box(boxes, points, boxes.nodes[m2p.targets[list]],
                   seen_from_image(box.centre, 26 - m2p.sources[i].image, boxes.side), boxes.side_of(box),
                   strengths[box.slot], false);
    }
  });

  const gpu::Table<int> all_leaves(tree.lists.leaves);
  const gpu::Table<double> all_incoming(incoming);
  const int* const leaves = all_leaves.data();
  const double* const of_nodes = all_incoming.data();
  gpu::for_each(all_leaves.size(), [=] ROOFBEAM_ON_GPU(Index number) {
    const Node& leaf = boxes.nodes[leaves[number]];
    for (int box = leaves[number]; box != no_node; box = boxes.nodes[box].parent)
      add_from_box(boxes, points, leaf, boxes.nodes[box].centre, boxes.side_of(boxes.nodes[box]),
                   of_nodes[box], true);
    const double side = boxes.side_of(leaf);
    const Range targets = points_of(leaf, target_set);
    for (Index i = targets.begin; i < targets.end; ++i) {
      points.sum(0, i) = std::sqrt(points.sum(0, i)) / side;
      points.sum(1, i) = std::sqrt(points.sum(1, i)) / side / side;
    }
  });

  // P2P's rounding goes with the near charges, however little field they leave.
  const ListView p2p = boxes.lists[p2p_list];
  gpu::for_each(p2p.size, [=] ROOFBEAM_ON_GPU(Index list) {
    double squares = 0;
    for (Index i = p2p.starts[list]; i < p2p.starts[list + 1]; ++i) {
      const Range sources = points_of(boxes.nodes[p2p.sources[i].node], source_set);
      for (Index j = sources.begin; j < sources.end; ++j)
        squares += points.of[source_set][j].charge * points.of[source_set][j].charge;
    }
    const Node& leaf = boxes.nodes[p2p.targets[list]];
    const double side = boxes.side_of(leaf);
    const Range targets = points_of(leaf, target_set);
    for (Index i = targets.begin; i < targets.end; ++i) {
      points.sum(2, i) = std::sqrt(squares) / side;
      points.sum(3, i) = std::sqrt(squares) / side / side;
    }
  });
  gpu_runtime().memory().finish_work();  // Before the tables go.
}

void mix_likely_errors(const PointView& points, const ByCause<std::array<double, 2>>& factors) {
  gpu::for_each(points.count[target_set], [=] ROOFBEAM_ON_GPU(Index i) {
    for (int kind = 0; kind < 2; ++kind) {
      points.sum(kind, i) = factors.truncation[kind] * points.sum(kind, i) +
                            factors.rounding[kind] * std::exchange(points.sum(2 + kind, i), 0);
    }
  });
}

}  // namespace roofbeam::fmm::cuda
