#include "miniapps/ci/model/regions.hpp"

#include <algorithm>
#include <functional>

#include "common/base/repeated_work.hpp"
#include "common/base/text.hpp"
#include "miniapps/ci/model/kernel_costs.hpp"
#include "miniapps/ci/model/schedule.hpp"
#include "miniapps/ci/plan/gpu_panels.hpp"

namespace roofbeam::ci {
namespace {

using models::RegionModel;
using BlockWork = std::function<Work(const MatrixBlock&)>;

std::string path_in_job(std::string_view name) {
  return (std::string(models::job_region) + '/').append(name);
}

/// A team is taken to share its block evenly.
RegionModel over_blocks(const Teams& teams, std::string_view name, const BlockWork& work_of) {
  RegionModel model{.path = path_in_job(name)};
  for (const MatrixBlock& block : teams.blocks()) {
    const Work work = work_of(block);
    model.total += work;
    model.busiest.flops = std::max(model.busiest.flops, work.flops / block.team.size());
    model.busiest.bytes = std::max(model.busiest.bytes, work.bytes / block.team.size());
    model.working_set_bytes =
        std::max(model.working_set_bytes,
                 double_bytes * (teams.states_in(block.input).size() + teams.states_in(block.output).size()));
  }
  return model;
}

/// The kernels between the species work on whole vectors, whose lanes they take in and put back.
void add_mixed_costs(const Plan& plan, RegionModel& model) {
  double issued = 0;
  Index moved_lanes = 0;
  for (const MatrixBlock& block : plan.teams.blocks()) {
    issued += 2 * real(block.issued_operations);
    moved_lanes = std::max(moved_lanes, block.moved_lanes / block.team.size());
  }
  model.lane_use = real(model.total.flops) / issued;
  model.steps = models::repeated(moved_lanes, steps_for_a_moved_lane(plan, model.working_set_bytes));
}

/// A rank's share of them is taken to be that of its flops.
void add_like_costs(const Plan& plan, int side, RegionModel& model) {
  const KernelCost cost = like_cost(plan, side, model.working_set_bytes);
  model.lane_use = real(model.total.flops) / (2 * cost.issued_operations);
  model.steps = models::repeated(model.busiest.flops, cost.steps / real(model.total.flops));
}

RegionModel over_slices(const Teams& teams, std::string_view name, Index MatrixBlock::* fragment_of,
                        Work (*work_of)(const SliceTraffic&)) {
  RegionModel model{.path = path_in_job(name)};
  const auto traffic_of = [](const Work& work) {
    return work.bytes + work.message_bytes + work.shared_bytes;
  };
  teams.for_each_slice(fragment_of, [&](const TeamPlace&, const SliceTraffic& slice) {
    const Work work = work_of(slice);
    model.total += work;
    if (traffic_of(work) > traffic_of(model.busiest)) model.busiest = work;
  });
  model.mark_as_exchanged();
  model.working_set_bytes = traffic_of(model.busiest);
  if (const Index members = std::min(teams.ranks(), model.busiest.messages + 1); members > 1) {
    model.patterns = {{models::Traffic::all_to_all, 1, real(model.busiest.message_bytes),
                       models::groups_of(members, teams.ranks() / members, teams.ranks())}};
  }
  return model;
}

/// Every rank of a team goes through both its fragments. The diagonal term also looks for the largest entry,
/// and the last turns the integers into doubles.
RegionModel term_on_gpu(const Plan& plan, int term) {
  const Teams& teams = plan.teams;
  const std::optional<TermPanels> panels =
      term == diagonal_term ? std::nullopt : std::optional<TermPanels>(std::in_place, plan.structure, term);
  RegionModel model = over_blocks(teams, plan.structure.name(term), [&](const MatrixBlock& block) {
    const Index inputs = block.team.size() * teams.states_in(block.input).size();
    const Index outputs = block.team.size() * teams.states_in(block.output).size();
    if (!panels)
      return Work{2 * block.operations[term], double_bytes * (inputs + block.operations[term] + outputs)};
    Work work{.bytes = term == mixed_term ? 2 * double_bytes * outputs : 0};
    for (const Panel& panel :
         panels->between(teams.fragments()[block.input], teams.fragments()[block.output]))
      work.flops += 2 * TermPanels::multiply_adds(panel) * panels->outer_items(panel) * panels->lanes(panel);
    if (work.flops > 0) work.bytes += double_bytes * (inputs + 2 * outputs);
    return work;
  });
  constexpr ByTerm<Index> launches{3, 1, 1, 2};
  share_passes(plan, launches[term], model);
  return model;
}

}  // namespace

std::vector<RegionModel> model_regions(const Plan& plan, Algorithm algorithm) {
  const Teams& teams = plan.teams;
  const bool is_blocked = algorithm == Algorithm::blocked;
  std::vector<RegionModel> regions;
  if (teams.ranks() > 1) {
    regions.push_back(over_slices(teams, "gather", &MatrixBlock::input, [](const SliceTraffic& slice) {
      return Work{0, 2 * double_bytes * slice.kept, slice.peers, double_bytes * slice.values,
                  double_bytes * slice.handed};
    }));
    share_passes(plan, 1, regions.back());
  }
  const auto copies_bytes = [&](const MatrixBlock& block, Index fragment) {
    return double_bytes * teams.crews_of(block) * teams.states_in(fragment).size();
  };
  for (int term = 0; is_blocked && term < terms; ++term) {
    if (plan.target.is_gpu()) {
      regions.push_back(term_on_gpu(plan, term));
      continue;
    }
    regions.push_back(over_blocks(teams, plan.structure.name(term), [&](const MatrixBlock& block) {
      // The first pass sets the whole output, in every crew of the team.
      return Work{.flops = 2 * (term == mixed_term ? block.dense_operations : block.operations[term]),
                  .bytes = double_bytes * block.reads[term] + (term == diagonal_term
                                                                   ? copies_bytes(block, block.output)
                                                                   : 2 * double_bytes * block.updates[term])};
    }));
    RegionModel& model = regions.back();
    if (term == diagonal_term) share_passes(plan, 1, model);
    if (term == diagonal_term || model.total.flops == 0) continue;
    share_term(plan, term, model);
    term == mixed_term ? add_mixed_costs(plan, model) : add_like_costs(plan, term - rows_term, model);
  }
  if (!is_blocked) {
    regions.push_back(over_blocks(teams, name_of(algorithm, algorithm_names), [&](const MatrixBlock& block) {
      // The least that it can move: the fragments and the rows' jumps, once.
      Work work{.bytes = copies_bytes(block, block.input) + 2 * copies_bytes(block, block.output) +
                         jump_bytes * block.row_jumps};
      for (const Index operations : block.operations) work.flops += 2 * operations;
      return work;
    }));
    share_bundles(plan, algorithm, regions.back());
  }
  if (teams.ranks() > 1) {
    regions.push_back(over_slices(teams, "reduce/wait", &MatrixBlock::output, [](const SliceTraffic& slice) {
      return Work{0, 0, slice.peers, double_bytes * slice.values, double_bytes * slice.handed};
    }));
    regions.back().device = plan.target.device;
    regions.push_back(over_slices(teams, "reduce/sum", &MatrixBlock::output, [](const SliceTraffic& slice) {
      return Work{slice.values + slice.kept, double_bytes * (slice.values + slice.kept + slice.size)};
    }));
    share_passes(plan, 1, regions.back());
  }
  return regions;
}

}  // namespace roofbeam::ci
