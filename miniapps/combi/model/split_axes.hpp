#pragma once

// The points that ranks own and hold of each level along each axis, from which the models count.

#include <span>

#include "common/base/work.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

struct LevelPoints {
  std::vector<int> by_part;
  Index in_all = 0;
};

/// The points along one axis of a decomposition. Each table is by the level above the coarsest.
struct SplitAxis {
  std::vector<LevelPoints> owned;
  std::vector<LevelPoints> held;

  Index parts() const { return std::ssize(owned.front().by_part); }
};

using Axes = std::vector<SplitAxis>;
using Table = std::vector<LevelPoints> SplitAxis::*;

Axes split_axes(const Scheme& scheme, const Decomposition& parts);
Index ranks_of(const Axes& axes);

/// A grid has all levels up to its own, and a subspace only its own.
struct Fields {
  const Scheme& scheme;
  std::span<const int> members;
  bool are_grids;

  /// Above the coarsest.
  int level(int member, std::size_t axis) const {
    return scheme.levels()[member][axis] - scheme.axes()[axis].coarsest;
  }
};

inline Fields grids_of(const Plan& plan, const Group& group) { return {plan.scheme(), group.grids, true}; }

/// A field's points along an axis, in every `step`-th of some parts.
Index along(const SplitAxis& axis, Table table, int level, bool is_grid, Index first, Index end,
            Index step = 1);
/// Summed over all ranks or, given the common decomposition, over the leaders.
Index points_of(const Axes& axes, Table table, const Fields& fields, const Axes* common = nullptr);

/// One rank's share.
Work divided(const Work& work, Index ranks);

}  // namespace roofbeam::combi
