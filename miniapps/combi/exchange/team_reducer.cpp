#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {
namespace {

class TeamReducer : public Reducer {
 public:
  TeamReducer(const Plan& plan, const Membership& membership, std::span<const FieldPart> own, bool is_of_team,
              Operations& operations, Profiler& profiler)
      : membership_(membership),
        channel_(membership.team, profiler, operations),
        shapes_(plan.scheme(), portion_at(plan.scheme(), plan.common(), membership.team_at), false) {
    // A rank that holds everything has no ghosts, and so sums in place.
    if (size_of(is_of_team ? plan.common() : plan.groups()[membership.group_number].parts) == 1) {
      summed_ = {own.front().values, own.back().values + own.back().size};
      return;
    }
    std::vector<FieldPart> of_team;
    for (Index i = 0; membership.leads() && i < plan.exchanged(); ++i)
      of_team.push_back(shapes_.subspace(plan.summed()[i]));
    memory_ = place_fields(of_team, operations.memory());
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
      for (Index first = 0; first < std::ssize(summed_); first += allreduce_values)
        sum_with_counterparts(
            summed_.subspan(first, std::min(allreduce_values, std::ssize(summed_) - first)));
    }
    if (!gather_.empty()) {
      const Region region(channel_.profiler, scatter_name_);
      gather_.run_back(channel_);
    }
  }

 private:
  void sum_with_counterparts(std::span<double> values) {
    const MemorySpace& memory = channel_.operations.memory();
    if (memory.is_open_to_mpi()) {
      membership_.counterparts.all_reduce(values, Reduction::sum);
      return;
    }
    on_host_.resize(values.size());
    memory.copy(values.data(), on_host_.data(), std::ssize(values) * double_bytes);
    membership_.counterparts.all_reduce(on_host_, Reduction::sum);
    memory.copy(on_host_.data(), values.data(), std::ssize(values) * double_bytes);
  }

  const Membership& membership_;
  Channel channel_;
  FieldShapes shapes_;
  Array memory_;
  std::span<double> summed_;
  std::vector<double> on_host_;
  BoxExchange gather_;
  std::string_view gather_name_ = "gather";
  std::string_view scatter_name_ = "scatter";
};

}  // namespace

std::unique_ptr<Reducer> make_team_reducer(const Plan& plan, const Membership& membership,
                                           std::span<const FieldPart> own, bool is_of_team,
                                           Operations& operations, Profiler& profiler) {
  return std::make_unique<TeamReducer>(plan, membership, own, is_of_team, operations, profiler);
}

}  // namespace roofbeam::combi
