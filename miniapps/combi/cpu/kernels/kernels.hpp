#pragma once

// Hierarchization of a grid along all its axes, with the move of its surpluses to or from the sparse grid, in
// one pass through memory. A slice is finished along all inner axes while it is in the cache.

#include <array>
#include <span>

#include "common/base/index.hpp"
#include "common/simd/instruction_set.hpp"

namespace roofbeam::combi::cpu {

/// A point of an axis, by positions in a grid's array.
struct Visit {
  int at = 0;
  int left = 0;
  int right = 0;
  int level = 0;   ///< Above the coarsest, whose points have no parents.
  int number = 0;  ///< Among those that the rank holds of its level.
};

/// One of the axes outside a grid's rows.
struct Layer {
  std::span<const Visit> visits;  ///< Children before their parents.
  std::span<const Index> level_sizes;
  Index stride = 1;
};

/// An axis of a row but the first, with all that has parents along it, from the coarsest level to the finest.
struct CrossAxis {
  std::span<const Visit> children;
  Index stride = 1;
};

/// What all rows of a grid have in common.
struct GridRow {
  /// By positions of runs, in the order of the subspaces and of their values. The levels and the parents are
  /// those along the row's first axis.
  std::span<const Visit> points;
  std::span<const Index> subspace_sizes;
  std::span<const CrossAxis> across;
  Index run = 1;
  /// It has one axis, single values, several levels and equal spacing, and starts on the coarsest level.
  bool is_regular = false;
};

/// Where a grid's surpluses of one subspace go.
struct Surpluses {
  double* values = nullptr;  ///< Null if they stay in the grid.
  bool is_first = false;     ///< No earlier grid has added to them, so they are overwritten.
};

struct Sweep {
  GridRow row;
  std::span<const Layer> layers;  ///< The innermost first, and at least one.
  /// By the levels along the row and the layers, the innermost fastest.
  std::span<const Surpluses> subspaces;
};

/// The slices that the outer layers have chosen: their levels, and their place among those levels' points.
struct SlicePlace {
  Index subspace = 0;
  Index row = 0;

  SlicePlace inside(const Layer& layer, const Visit& point) const {
    return {subspace * std::ssize(layer.level_sizes) + point.level,
            row * layer.level_sizes[point.level] + point.number};
  }
};

/// Some slices along one layer, within one slice of each layer outside it.
struct Slices {
  double* values = nullptr;  ///< Where the layer starts.
  SlicePlace place;
  std::span<const Visit> visits;
  Index width = 0;  ///< The layer's stride. For `take_in_parents` it may be less.
  int layer = 0;
  bool have_parents = true;  ///< Otherwise `take_in_parents` sees to those along this layer.
};

/// Values that are all treated alike, with their parents along one axis.
struct RunWithParents {
  double* at = nullptr;
  const double* left = nullptr;
  const double* right = nullptr;
  Index size = 0;
};

/// What a kernel has done. The words are those that it reads or writes once in a grid or in the sparse grid.
struct SweepCounts {
  Index flops = 0;
  Index words = 0;
};

/// `ahead` is what the thread needs after the call. It is fetched meanwhile, so that memory never stands
/// idle. A value meets the same arithmetic however its grid is divided into rows and slices.
struct Kernels {
  /// Adds the coefficient times the surpluses to the sparse grid. Only those that stay are left in the grid.
  /// `is_finite` may be null. It is cleared if a value in the slices of the finest level, or in their
  /// parents, is not.
  SweepCounts (*hierarchize)(const Sweep& sweep, const Slices& slices, std::span<const double> ahead,
                             double coefficient, bool* is_finite);
  /// Goes through the slices backwards.
  SweepCounts (*dehierarchize)(const Sweep& sweep, const Slices& slices, std::span<const double> ahead);
  /// Adds a factor times the parents, and fetches the start of the `next` run.
  SweepCounts (*take_in_parents)(const RunWithParents& run, double factor, const RunWithParents& next);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::combi::cpu
