// The iteration. solver_fields.cpp takes fields in and out.

#include "miniapps/mg/aggregates/solver.hpp"

#include <limits>

#include "common/parallel/thread_team.hpp"

namespace roofbeam::mg::aggregates {
namespace {

/// As on the graphs, but more, since two sweeps follow.
constexpr float grid_overcorrection = 1.4F;

}  // namespace

void Solver::solve(const Goal& goal, double error_per_source, Progress& progress) {
  with_standing_team(place_.profiler.threads(), [&] { iterate(goal, error_per_source, progress); });
}

void Solver::iterate(const Goal& goal, double error_per_source, Progress& progress) {
  Effort& effort = progress.effort;
  effort.census = hierarchy_.census();
  if (!effort.guessed) start_from_zero();
  if (f_norm_ == 0) {
    progress.first_residual = 0;
    return;
  }
  StoppingRule rule(goal, error_per_source * f_norm_);
  rule.take_fresh_residual(fresh_);
  effort.estimated = true;
  for (double curvature = 0;;) {
    const Yield correction = precondition();
    if (const std::optional<Ending> ending = rule.take_correction(correction.most)) {
      progress.ending = *ending;
      progress.error_bound = rule.error_bound();
      return;
    }
    // The cycle is not linear, so each direction is made conjugate to the last, and searched along.
    const auto beta = static_cast<float>(curvature > 0 ? -correction.sums[0] / curvature : 0);
    Yield product = run_pass("apply", {*grid_, GridPass::product, 0, beta});
    place_.reduce(place_.world, std::span(product.sums).first(2));
    curvature = product.sums[0];
    Yield moved =
        run_on_grid("advance", task::Advance{*grid_, curvature > 0 ? product.sums[1] / curvature : 0});
    place_.reduce(place_.world, std::span(moved.sums).first(1));
    place_.reduce(place_.world, {&moved.most, 1}, Reduction::max);
    progress.residuals.push_back(std::sqrt(moved.sums[0]) / f_norm_);
    rule.take_running_residual(progress.residual(), moved.most);
    if (rule.needs_fresh_residual()) {
      refresh_residual();
      ++effort.true_residuals;
      progress.residuals.back() = fresh_.residual;
      rule.take_fresh_residual(fresh_);
    }
    place_.profiler.report_progress([&] { return progress.describe(goal); });
  }
}

void Solver::start_from_zero() {
  Yield found = run_on_grid("residual", task::StartFromZero{*grid_, f_mean_});
  place_.reduce(place_.world, std::span(found.sums).first(1));
  f_norm_ = std::sqrt(found.sums[0]);
  fresh_ = {};
}

void Solver::refresh_residual() {
  fill_ghosts(grid_->u.data());
  Yield found = run_on_grid("residual", task::RefreshResidual{*grid_, f_mean_});
  place_.reduce(place_.world, found.sums);
  const auto [least, most] = extremes_over_ranks(found);
  // A residual's terms are u times the diagonal, and as much again from the neighbours.
  fresh_ = {.residual = std::sqrt(found.sums[0]) / f_norm_,
            .rounding = 2 * std::numeric_limits<double>::epsilon() * std::sqrt(found.sums[1]) / f_norm_,
            .largest_u = place_.plan.singular() ? (most - least) / 2 : std::max(-least, most),
            .peak = std::sqrt(std::sqrt(found.sums[2])) / f_norm_};
}

/// z from r. Finds z·q and the most of |z|, over all ranks.
Yield Solver::precondition() {
  run_pass("smooth_down", {*grid_, GridPass::down});
  const float* const coarse = hierarchy_.correct(0, grid_->left.data());
  Yield found =
      run_pass("smooth_up", {*grid_, GridPass::up, 0, grid_overcorrection, &hierarchy_.transfer(0), coarse});
  place_.reduce(place_.world, std::span(found.sums).first(1));
  place_.reduce(place_.world, {&found.most, 1}, Reduction::max);
  return found;
}

/// A cycle leaves z with all its ghosts, so p has them too.
Yield Solver::run_pass(std::string_view region, task::RunStage stage) {
  const Region of_grid(place_.profiler, "grid");
  const int stages = stages_of(stage.pass);
  const int with_halo = stage.pass == GridPass::product ? 0 : stages - (stage.pass == GridPass::down ? 1 : 0);
  Yield found;
  for (; stage.stage < stages; ++stage.stage) {
    found = place_.run(region, stage);
    if (stage.stage >= with_halo) continue;
    float* const z = grid_->z[stage.stage % 2].data();
    const auto& [out, in] = colour_halos_[stage.stage % 2];
    out.exchange_for(in, z, z, place_, exchange_);
  }
  return found;
}

Yield Solver::run_on_grid(std::string_view region, const LevelTask& task) const {
  const Region of_grid(place_.profiler, "grid");
  return place_.run(region, task);
}

void Solver::fill_ghosts(double* field) {
  const Region of_grid(place_.profiler, "grid");
  cell_halo_->out.exchange_for(cell_halo_->in, field, field, place_, exchange_);
}

}  // namespace roofbeam::mg::aggregates
