#pragma once

// The work of one combination step, from the points that ranks own and hold of each level along each axis.

#include <vector>

#include "common/base/region_model.hpp"

namespace roofbeam::models {

/// One axis of a decomposition. Each table is by the level above the coarsest, and then by the part.
struct SplitAxis {
  std::vector<std::vector<Index>> owned;
  std::vector<std::vector<Index>> held;

  Index parts() const { return std::ssize(owned.front()); }
};

/// Levels are counted from the coarsest.
using LevelList = std::vector<std::vector<int>>;

struct CombinationGroup {
  std::vector<SplitAxis> axes;
  LevelList grids;
  /// The subspaces of the sparse grid, and how many of the group's grids hold each.
  std::vector<Index> holders;
};

struct CombinationSetup {
  int variant = 2;
  std::vector<CombinationGroup> groups;
  std::vector<SplitAxis> common;
  LevelList summed;
  Index exchanged = 0;  ///< The first of `summed`.
  Index refinement_cells = 1;

  std::vector<RegionModel> regions() const;
  /// On the largest rank. `copies` is of its sparse grid.
  Index array_bytes(Index copies) const;

  /// What one leader of the largest team receives in the gather, by Molzer's formulas: 3.2 for a sparse grid
  /// that is split as the grids are, and 3.1 for one that is split by subspace.
  Work gather_by_geometry() const;
  Work gather_by_subspace() const;
};

}  // namespace roofbeam::models
