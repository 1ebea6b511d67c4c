#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {
namespace {

class TeamReducer : public Reducer {
 public:
  TeamReducer(const Plan& plan, const Membership& membership, std::span<const FieldPart> own, bool is_of_team,
              CounterpartSum& sum, Operations& operations, Profiler& profiler)
      : membership_(membership),
        sum_(sum),
        channel_(membership.team, profiler, operations),
        shapes_(plan.scheme(), portion_at(plan.scheme(), plan.common(), membership.team_at), false) {
    if (sums_in_sparse_grid(plan, membership, is_of_team)) {
      summed_ = values_in(own);
      return;
    }
    std::vector<FieldPart> of_team;
    for (Index i = 0; membership.leads() && i < plan.exchanged(); ++i)
      of_team.push_back(shapes_.subspace(plan.summed()[i]));
    summed_ = values_in(of_team);
    if (membership.leads()) place_fields(of_team, sum.allocate(summed_).data());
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
    if (membership_.leads()) sum_.sum_first(summed_);
    if (!gather_.empty()) {
      const Region region(channel_.profiler, scatter_name_);
      gather_.run_back(channel_);
    }
  }

 private:
  const Membership& membership_;
  CounterpartSum& sum_;
  Channel channel_;
  FieldShapes shapes_;
  Index summed_ = 0;
  BoxExchange gather_;
  std::string_view gather_name_ = "gather";
  std::string_view scatter_name_ = "scatter";
};

}  // namespace

std::unique_ptr<Reducer> make_team_reducer(const Plan& plan, const Membership& membership,
                                           std::span<const FieldPart> own, bool is_of_team,
                                           CounterpartSum& sum, Operations& operations, Profiler& profiler) {
  return std::make_unique<TeamReducer>(plan, membership, own, is_of_team, sum, operations, profiler);
}

}  // namespace roofbeam::combi
