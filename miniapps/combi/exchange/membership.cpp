#include "miniapps/combi/exchange/membership.hpp"

namespace roofbeam::combi {
namespace {

Coordinates team_of(Coordinates at, const Decomposition& team_parts) {
  std::ranges::transform(at, team_parts, at.begin(), std::divides());
  return at;
}

}  // namespace

Membership::Membership(const Plan& plan, const Communicator& parent)
    : all(parent.split(0)),
      group_number(plan.group_of(all.rank())),
      group(all.split(group_number)),
      for_task(group.split(0)),
      team_parts(plan.team_parts(group_number)),
      team_at(team_of(coordinates_of(plan.groups()[group_number].parts, group.rank()), team_parts)),
      team(group.split(rank_at(plan.common(), team_at))),
      leaders(all.split(leads() ? 0 : 1)),
      counterparts(all.split(leads() ? rank_at(plan.common(), team_at) : all.size())),
      group_leaders(group.split(leads() ? 0 : 1)) {}

Portion Membership::portion_of(const Plan& plan, Index team_rank) const {
  Coordinates at = coordinates_of(team_parts, team_rank);
  for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += team_at[axis] * team_parts[axis];
  return portion_at(plan.scheme(), plan.groups()[group_number].parts, at);
}

BoxExchange plan_gather(const Plan& plan, const Membership& membership, std::span<const FieldPart> own,
                        std::span<const FieldPart> of_team) {
  BoxExchange gather;
  const Portion mine = membership.portion_of(plan, membership.team.rank());
  for (const FieldPart& field : own) gather.add_outgoing(0, field.within(mine));
  for (int member = 0; membership.leads() && member < membership.team.size(); ++member) {
    const Portion portion = membership.portion_of(plan, member);
    for (const FieldPart& field : of_team) gather.add_incoming(member, field.within(portion));
  }
  return gather;
}

}  // namespace roofbeam::combi
