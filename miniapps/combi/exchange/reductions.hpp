#pragma once

// The sum over the groups of the exchanged subspaces, at the points that ranks own.

#include <memory>

#include "miniapps/combi/exchange/counterpart_sum.hpp"

namespace roofbeam::combi {

class Reducer {
 public:
  virtual ~Reducer() = default;
  virtual void reduce() = 0;
};

// `own` is this rank's part of the exchanged subspaces, which follow each other in memory.

/// Whether the ranks that transform hold everything, so that they have no ghosts and sum in their sparse
/// grid.
inline bool sums_in_sparse_grid(const Plan& plan, const Membership& membership, bool is_of_team) {
  return size_of(is_of_team ? plan.common() : plan.groups()[membership.group_number].parts) == 1;
}

/// Gathers to the teams' leaders, sums among the counterparts, and scatters. If `is_of_team`, `own` is a
/// leader's copy of the whole team's part, and only leaders call this. With `sums_in_sparse_grid`, `own` must
/// lie in the memory of `sum`.
std::unique_ptr<Reducer> make_team_reducer(const Plan& plan, const Membership& membership,
                                           std::span<const FieldPart> own, bool is_of_team,
                                           CounterpartSum& sum, Operations& operations, Profiler& profiler);

/// Each cell of the common refinement has one owner in each group. Each of those sums a share of it.
std::unique_ptr<Reducer> make_joint_reducer(const Plan& plan, const Membership& membership,
                                            std::span<const FieldPart> own, Operations& operations,
                                            Profiler& profiler);

}  // namespace roofbeam::combi
