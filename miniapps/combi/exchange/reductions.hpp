#pragma once

// The sum over the groups of the exchanged subspaces, at the points that ranks own.

#include <memory>

#include "miniapps/combi/grid_set.hpp"

namespace roofbeam::combi {

/// A rank's communicators under a plan. Making them is collective.
struct Membership {
  Membership(const Plan& plan, const Communicator& parent);

  Communicator all;
  Index group_number;
  Communicator group;
  Communicator for_task;  ///< The group again, so that a task's own messages meet none of ours.
  Decomposition team_parts;
  Coordinates team_at;  ///< In the common decomposition.
  Communicator team;
  /// For a leader: the other groups' leaders of the same part, and its own group's leaders.
  Communicator counterparts;
  Communicator group_leaders;

  bool leads() const { return team.is_root(); }
  void revoke() const {
    for (const Communicator* ranks : {&all, &group, &for_task, &team, &counterparts, &group_leaders})
      ranks->revoke();
  }
  /// The portion of one of the team's ranks.
  Portion portion_of(const Plan& plan, Index team_rank) const;
};

/// Moves each member's own points of some fields to the leader's fields, which only the leader has.
BlockExchange plan_gather(const Plan& plan, const Membership& membership, std::span<const Field> own,
                          std::span<const Field> of_team);

class Reducer {
 public:
  virtual ~Reducer() = default;
  virtual void reduce() = 0;
};

/// Gathers to the teams' leaders, sums among the counterparts, and scatters. If `is_of_team`, the set is a
/// leader's own of the whole team's part, and only leaders call this.
std::unique_ptr<Reducer> make_team_reducer(const Plan& plan, const Membership& membership, const GridSet& set,
                                           bool is_of_team, Profiler& profiler);

/// Each cell of the common refinement has one owner in each group. Each of those sums a share of it.
std::unique_ptr<Reducer> make_joint_reducer(const Plan& plan, const Membership& membership,
                                            const GridSet& set, Profiler& profiler);

}  // namespace roofbeam::combi
