#pragma once

// Where fewer ranks divide a scheme better than all. A prime count, for one, can cut only one axis, and
// leaves each rank mostly ghosts. The measure is the values that a rank holds, which its work follows too.

#include <map>

#include "miniapps/combi/plan/choices.hpp"

namespace roofbeam::combi {

/// What a mean rank of a group holds.
struct RankValues {
  double grids = 0;
  double sparse_grid = 0;
  double ghosts_along_an_axis = 0;  ///< Of the grids, along the axis that has most.
  double exchanged_by_team = 0;
};

/// All the values of a leader, in a group of so many ranks.
double largest_rank_values(const RankValues& held, Index ranks, Index team, Variant variant,
                           bool keeps_solution);

class Footprints {
 public:
  /// `grids` are those that the groups share.
  Footprints(const Scheme& scheme, std::vector<int> grids, const Choices& choices);

  /// Of a group of at most `size` of all the ranks.
  Decomposition split(Index size, Index ranks);
  /// Equal groups without grids, from `fewest` to `most`, that do clearly better than these with theirs.
  /// There may be none.
  std::vector<Group> better_than(const std::vector<Group>& groups, Index fewest, Index most);

 private:
  const std::vector<double>& mean_held(int axis, Index parts);
  /// If one group had all grids.
  const RankValues& holding(const Decomposition& parts);
  /// For one of so many groups, which has this share of the grids' points.
  double values(const Decomposition& parts, double share, Index groups, Index leaders);
  double largest_share(Index groups);

  const Scheme& scheme_;
  std::vector<int> grids_;  ///< The largest first.
  const Choices& choices_;
  std::vector<int> summed_;
  double grid_points_ = 0;
  double summed_points_ = 0;
  std::map<std::pair<int, Index>, std::vector<double>> held_;
  std::map<Decomposition, RankValues> holdings_;
  std::map<Index, double> shares_;
  std::map<Index, Decomposition> splits_;
};

}  // namespace roofbeam::combi
