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

/// An axis along which a grid is transformed.
struct Layer {
  /// Children before their parents; for the innermost layer, level by level from the coarsest.
  std::span<const Visit> visits;
  std::span<const Index> level_sizes;
  Index stride = 1;
  /// It has several levels, equal spacing and at most `longest_regular_row` points, and starts on the
  /// coarsest.
  bool is_regular = false;
};

inline constexpr Index longest_regular_row = 4097;

/// Where a grid's surpluses of one subspace go.
struct Surpluses {
  double* values = nullptr;  ///< Null if they stay in the grid.
  bool is_first = false;     ///< No earlier grid has added to them, so they are overwritten.
};

struct Sweep {
  double* values = nullptr;
  /// The innermost first, and at least two. The innermost stride is a run of values that are treated alike.
  std::span<const Layer> layers;
  /// By the levels along the layers, the innermost fastest.
  std::span<const Surpluses> subspaces;
  double coefficient = 1;
};

/// What a kernel has done. The words are those that it reads or writes once in a grid or in the sparse grid.
struct SweepCounts {
  Index flops = 0;
  Index words = 0;

  void operator+=(const SweepCounts& more) {
    flops += more.flops;
    words += more.words;
  }
};

/// Each takes some slices along the outermost layer.
struct Kernels {
  /// Adds the coefficient times the surpluses to the sparse grid. Only those that stay are left in the grid.
  /// `is_finite` may be null. It is cleared if a value in the slices of the finest level, or in their
  /// parents, is not.
  SweepCounts (*hierarchize)(const Sweep& sweep, std::span<const Visit> slices, bool* is_finite);
  /// Goes through the slices backwards.
  SweepCounts (*dehierarchize)(const Sweep& sweep, std::span<const Visit> slices);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::combi::cpu
