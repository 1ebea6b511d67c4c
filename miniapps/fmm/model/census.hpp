#pragma once

// How much of each kind of work an FMM tree holds. For points spread evenly through a cube it follows by
// formula, with the boundary's missing neighbours left out.

#include <array>
#include <optional>
#include <vector>

#include "miniapps/fmm/model/method.hpp"

namespace roofbeam::models {

/// Over all ranks. Expected values, so not whole numbers.
struct FmmCensus {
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

  /// All but `m2l`.
  auto totals() {
    return std::array{&sources, &targets,     &leaves,       &boxes,          &sorted_points,
                      &pairs,   &mutual_sums, &one_way_sums, &adaptive_boxes, &adaptive_points};
  }
  double m2l_pairs() const;
  FmmCensus scaled(double factor) const;
};

/// A root box of 2^depth leaves along each axis, of which the points fill `cells` along their longest.
struct LeafGrid {
  Index cells = 1;
  int depth = 0;

  /// Points fill the middle, so that the first cuts between ranks are planes.
  Index first_of(Index filled) const { return ((Index{1} << depth) - filled) / 2; }
};

/// A leaf that holds more than `leaf_size` points is split. Evenly spread points are given this many.
double typical_occupancy(Index leaf_size);

/// The grid on which evenly spread points would fill each leaf with the typical number. A root that just
/// held the points would offer that number only within a factor of eight.
LeafGrid leaf_grid(const std::array<double, 3>& extents, double points, Index leaf_size);

/// How far the tree that every rank holds is grown. Its leaves are the blocks that are dealt to the ranks.
struct BlockLimits {
  Index points = 1;  ///< The most in a block.
  /// Where there is one, the last level is left out if it would make more blocks.
  std::optional<Index> blocks;

  BlockLimits(Index all_points, Index ranks, Index leaf_size);
};

/// What growing that tree takes, for evenly spread points.
struct GlobalTree {
  double boxes = 1;
  std::vector<double> summed_counts;  ///< In each of its reductions.
};

struct EvenCube {
  double sources = 0;
  double targets = 0;
  bool mutual = true;  ///< The sources are the targets.
  bool periodic = false;
  Index leaf_size = 1;
  Index ranks = 1;

  LeafGrid grid() const;
  FmmCensus census() const;
  GlobalTree global_tree() const;
};

/// The tree is sorted in passes of up to this many levels.
inline constexpr int levels_in_a_pass = 3;

}  // namespace roofbeam::models
