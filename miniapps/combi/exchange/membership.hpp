#pragma once

#include "miniapps/combi/exchange/box_exchange.hpp"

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
  /// For a leader: all leaders, those of the same part, and those of its own group.
  Communicator leaders;
  Communicator counterparts;
  Communicator group_leaders;

  bool leads() const { return team.is_root(); }
  void revoke() const {
    for (const Communicator* ranks :
         {&all, &group, &for_task, &team, &leaders, &counterparts, &group_leaders})
      ranks->revoke();
  }
  /// The portion of one of the team's ranks.
  Portion portion_of(const Plan& plan, Index team_rank) const;
};

/// Moves each member's own points of some fields to the leader's fields, which only the leader has.
BoxExchange plan_gather(const Plan& plan, const Membership& membership, std::span<const FieldPart> own,
                        std::span<const FieldPart> of_team);

}  // namespace roofbeam::combi
