#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {
namespace {

Coordinates team_of(Coordinates at, const Decomposition& team_parts) {
  std::ranges::transform(at, team_parts, at.begin(), std::divides());
  return at;
}

class TeamReducer : public Reducer {
 public:
  TeamReducer(const Plan& plan, const Membership& membership, const GridSet& set, bool is_of_team,
              Profiler& profiler)
      : membership_(membership),
        channel_{membership.team, profiler},
        shapes_(plan.scheme(), portion_at(plan.scheme(), plan.common(), membership.team_at), false) {
    const std::span own = std::span(set.subspaces()).first(plan.exchanged());
    // A rank that holds everything has no ghosts, and so sums in place.
    if (size_of(set.seat().parts) == 1) {
      summed_ = {set.sparse_grid().data(), own.back().values + own.back().size};
      return;
    }
    std::vector<Field> of_team;
    for (Index i = 0; membership.leads() && i < plan.exchanged(); ++i)
      of_team.push_back(shapes_.subspace(plan.summed()[i]));
    memory_ = place_fields(of_team);
    summed_ = memory_.span();
    if (!is_of_team) {
      gather_ = plan_gather(plan, membership, own, of_team);
      return;
    }
    gather_name_ = scatter_name_ = "copy";
    for (std::size_t i = 0; i < own.size(); ++i) {
      gather_.add_outgoing(0, own[i].within(shapes_.portion()));
      gather_.add_incoming(0, of_team[i].within(shapes_.portion()));
    }
  }

  void reduce() override {
    if (!gather_.empty()) {
      const Region region(channel_.profiler, gather_name_);
      gather_.run(channel_);
    }
    if (membership_.leads()) {
      const Region region(channel_.profiler, "allreduce", Activity::wait);
      for (Index first = 0; first < std::ssize(summed_); first += allreduce_values) {
        membership_.counterparts.all_reduce(
            summed_.subspan(first, std::min(allreduce_values, std::ssize(summed_) - first)), Reduction::sum);
      }
    }
    if (!gather_.empty()) {
      const Region region(channel_.profiler, scatter_name_);
      gather_.run_back(channel_);
    }
  }

 private:
  const Membership& membership_;
  Channel channel_;
  FieldShapes shapes_;
  Array memory_;
  std::span<double> summed_;
  BlockExchange gather_;
  std::string_view gather_name_ = "gather";
  std::string_view scatter_name_ = "scatter";
};

}  // namespace

Membership::Membership(const Plan& plan, const Communicator& parent)
    : all(parent.split(0)),
      group_number(plan.group_of(all.rank())),
      group(all.split(group_number)),
      for_task(group.split(0)),
      team_parts(plan.team_parts(group_number)),
      team_at(team_of(coordinates_of(plan.groups()[group_number].parts, group.rank()), team_parts)),
      team(group.split(rank_at(plan.common(), team_at))),
      counterparts(all.split(leads() ? rank_at(plan.common(), team_at) : all.size())),
      group_leaders(group.split(leads() ? 0 : 1)) {}

Portion Membership::portion_of(const Plan& plan, Index team_rank) const {
  Coordinates at = coordinates_of(team_parts, team_rank);
  for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += team_at[axis] * team_parts[axis];
  return portion_at(plan.scheme(), plan.groups()[group_number].parts, at);
}

BlockExchange plan_gather(const Plan& plan, const Membership& membership, std::span<const Field> own,
                          std::span<const Field> of_team) {
  BlockExchange gather;
  const Portion mine = membership.portion_of(plan, membership.team.rank());
  for (const Field& field : own) gather.add_outgoing(0, field.within(mine));
  for (int member = 0; membership.leads() && member < membership.team.size(); ++member) {
    const Portion portion = membership.portion_of(plan, member);
    for (const Field& field : of_team) gather.add_incoming(member, field.within(portion));
  }
  return gather;
}

std::unique_ptr<Reducer> make_team_reducer(const Plan& plan, const Membership& membership, const GridSet& set,
                                           bool is_of_team, Profiler& profiler) {
  return std::make_unique<TeamReducer>(plan, membership, set, is_of_team, profiler);
}

}  // namespace roofbeam::combi
