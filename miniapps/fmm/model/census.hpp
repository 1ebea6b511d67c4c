#pragma once

// How much of each kind of work an FMM tree holds. For points spread evenly through a cube it follows by
// formula, with the boundary's missing neighbours left out.

#include <array>
#include <vector>

#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm {

/// Over all ranks. Expected values, so not whole numbers.
struct Census {
  double sources = 0;
  double targets = 0;
  double leaves = 0;
  double boxes = 0;
  double sorted_points = 0;  ///< Points times the passes that sort them into boxes.
  double pairs = 0;          ///< Each target with each of its near sources, itself included.
  double mutual_sums = 0;    ///< What the P2P kernels evaluate for those.
  double one_way_sums = 0;
  std::array<double, offset_count> m2l{};
  double adaptive_boxes = 0;  ///< In the M2P lists, and as many in the P2L lists.
  double adaptive_points = 0;
  double idle_ranks = 0;  ///< Those that get no leaf.

  /// All but `m2l`.
  auto totals() {
    return std::array{&sources,     &targets,      &leaves,         &boxes,           &sorted_points, &pairs,
                      &mutual_sums, &one_way_sums, &adaptive_boxes, &adaptive_points, &idle_ranks};
  }
  double m2l_pairs() const;
  Census scaled(double factor) const;
};

/// What a stage of partitioning takes of a team, for evenly spread points.
struct StageSize {
  Index teams = 1;
  Index ranks = 1;  ///< In the largest.
  double parts = 1;
  bool is_last = false;
  double boxes = 1;
  std::vector<double> summed_counts;  ///< In the reduction of each pass.
  bool splits_at_cuts = false;        ///< Its blocks are no leaves, so a short pass follows.
};

/// So many points on all ranks, spread evenly.
struct EvenCube {
  const Plan& plan;
  double sources = 0;
  double targets = 0;
  Index ranks = 1;

  LeafGrid grid() const;
  Census census() const;
  std::vector<StageSize> stages() const;
};

}  // namespace roofbeam::fmm
