#include "miniapps/ci/model/forecast.hpp"

#include <numeric>

#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/model/schedule.hpp"
#include "miniapps/ci/outcome.hpp"

namespace roofbeam::ci {
namespace {

/// Of the first rank's threads, by the weights that are assumed until a run has measured them.
Json planned_work(const Plan& plan) {
  const std::vector<double> work = balanced_thread_work(plan);
  const double mean = std::max(1.0, std::accumulate(work.begin(), work.end(), 0.0)) / plan.target.threads;
  return {{"least", std::ranges::min(work) / mean}, {"most", std::ranges::max(work) / mean}};
}

Json by_species(const Basis& basis, Index (*count)(const Side&)) {
  return {count(basis.side(basis.side_of(proton))), count(basis.side(basis.side_of(neutron)))};
}

FileUse checkpoint_use(const Plan& plan) {
  return {"checkpoint", plan.choices.checkpoint, plan.vectors * plan.dimension() * double_bytes / 2};
}

}  // namespace

void state_memory(const Plan& plan, Forecast& forecast) {
  if (!plan.target.is_gpu()) {
    forecast.array_bytes = plan.peak_bytes();
    return;
  }
  // The host makes each operator, and then its tiles. A checkpoint passes through it too.
  forecast.gpu_bytes = plan.peak_bytes() - plan.table_bytes;
  forecast.array_bytes =
      plan.table_bytes + 2 * OperatorTables::bytes(plan.structure) +
      (plan.choices.checkpoint.empty() ? 0 : checkpoint_use(plan).bytes / plan.teams.ranks());
}

Forecast make_forecast(const Plan& plan, const SolverOptions& options) {
  const Basis& basis = plan.structure.basis;
  ByTerm<Index> operations{};
  Range team_sizes{plan.teams.ranks(), 1};
  for (const MatrixBlock& block : plan.teams.blocks()) {
    for (int term = 0; term < terms; ++term) operations[term] += block.operations[term];
    team_sizes = {std::min(team_sizes.begin, block.team.size()), std::max(team_sizes.end, block.team.size())};
  }
  Forecast forecast{
      .parameters = options.parameters(plan.problem),
      .unknowns = basis.dimension(),
      .regions = model_regions(plan),
      .inputs = {{"interaction", options.interaction_file()}, {"orbits", options.orbits_file()}},
      .outputs = {checkpoint_use(plan)}};
  state_memory(plan, forecast);
  forecast.parameters["memory"] = plan.budget_gigabytes;
  forecast.parameters["fragments"] = plan.teams.fragments().size();
  if (const auto& other = plan.other_parity) {
    forecast.parameters["memory"] = std::max(plan.budget_gigabytes, other->budget_gigabytes);
    forecast.outputs.push_back(checkpoint_use(*other));
    forecast.outputs.back().bytes += forecast.outputs.front().bytes;  // They share a disk.
  }
  forecast.layout = {
      {"nucleus", or_null(plan.problem.nuclide)},
      {"form", plan.problem.form},
      {"scaling", plan.problem.scaling},
      {"dimension", basis.dimension()},
      {"single_particle_states", by_species(basis, [](const Side& side) { return std::ssize(side.states); })},
      {"determinants", by_species(basis, [](const Side& side) { return side.made; })},
      {"determinants_used", by_species(basis, [](const Side& side) { return side.size(); })},
      {"operations", by_term_name(plan.structure, operations)},
      {"blocks", plan.teams.blocks().size()},
      {"team_sizes", {{"least", team_sizes.begin}, {"most", team_sizes.end}}},
      {"idle_ranks", plan.ranks.idle},
      {"vectors", plan.vectors}};
  if (plan.choices.algorithm == Algorithm::balanced)
    forecast.layout["planned_thread_work"] = planned_work(plan);
  if (plan.teams.ranks() > 1) forecast.assumptions.emplace_back("A team shares its block's work evenly.");
  return forecast;
}

}  // namespace roofbeam::ci
