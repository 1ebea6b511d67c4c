#pragma once

// Who holds and exchanges what in a combination step. Groups take the ranks in turn.

#include "common/system/target.hpp"
#include "miniapps/combi/plan/choices.hpp"

namespace roofbeam::combi {

/// Leaders sum at most this many values at once, which bounds the memory that MPI takes for it.
inline constexpr Index allreduce_values = Index{1} << 19;

/// Leaders that share memory sum so many values at once, which then fill half their threads' caches.
inline Index values_summed_in_place(const Target& target, Index leaders) {
  constexpr Index fewest = 512;
  return target.threads * std::max(fewest, target.core_cache_bytes / 2 / double_bytes / leaders);
}

class Plan {
 public:
  /// With `keep_solution`, every group gets every subspace, so that any can restore another's grids.
  /// Throws InputError for groups that do not fit the scheme.
  Plan(Scheme scheme, std::vector<Group> groups, Variant variant, bool keep_solution,
       const Target& target = {});

  const Scheme& scheme() const { return scheme_; }
  const std::vector<Group>& groups() const { return groups_; }
  Variant variant() const { return variant_; }
  bool keeps_solution() const { return keeps_solution_; }
  const Target& target() const { return target_; }
  Index first_rank(Index group) const { return first_ranks_[group]; }
  Index group_of(Index rank) const {
    return std::ranges::upper_bound(first_ranks_, rank) - first_ranks_.begin() - 1;
  }

  /// The finest decomposition that every group's refines. The ranks of a group within one of its parts are a
  /// team, and the first of them leads it.
  const Decomposition& common() const { return common_; }
  /// The decomposition of each of a group's teams.
  Decomposition team_parts(Index group) const;

  /// The subspaces of the sparse grid. Those that one grid alone holds stay in that grid.
  const std::vector<int>& summed() const { return summed_; }
  /// How many of them, from the first, are held by several groups.
  Index exchanged() const { return exchanged_; }

 private:
  Scheme scheme_;
  std::vector<Group> groups_;
  Variant variant_;
  bool keeps_solution_;
  Target target_;
  std::vector<Index> first_ranks_{0};
  Decomposition common_;
  std::vector<int> summed_;
  Index exchanged_ = 0;
};

/// The coarsest cuts that refine every group's, along one axis.
std::vector<Index> common_refinement(const Plan& plan, int axis);

}  // namespace roofbeam::combi
