// The algorithm. solver_fields.cpp takes fields in and out, and solver_error_bound.cpp makes sure of u.

#include "miniapps/mg/solver.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "common/base/errors.hpp"

namespace roofbeam::mg {

Progress Solver::solve(const Goal& goal) { return solve_from({}, goal); }

Progress Solver::solve_from(Progress progress, const Goal& goal) {
  if (std::isnan(goal.tolerance) || goal.tolerance <= 0 || goal.tolerance >= 1)
    throw InputError(fmt::format("the tolerance must lie between 0 and 1, and is {}", goal.tolerance));
  if (goal.most_cycles < 1)
    throw InputError(fmt::format("a solve needs at least one cycle, and is allowed {}", goal.most_cycles));
  require_fields();
  if (f_norm_ == 0) {
    std::ranges::fill(solution().values.span(), 0);
    progress.first_residual = 0;
  } else if (bounds_error()) {
    solve_with_error_bound(goal, progress);
  } else {
    iterate({.goal = goal, .norm = f_norm_}, progress);
  }
  goal_ = goal;
  progress_ = progress;
  return progress;
}

void Solver::iterate(Iteration iteration, Progress& progress) {
  if (progress.effort.guessed && iteration.is_met_by(progress.first_residual)) return;
  if (plan_.method() == Method::cg) {
    iterate_conjugate_gradients(iteration, progress);
  } else {
    iterate_cycles(iteration, progress);
  }
}

bool Solver::Iteration::is_met_by(double relative_residual) {
  if (stricter_tolerance && relative_residual <= goal.tolerance)
    goal.tolerance = std::exchange(stricter_tolerance, nullptr)();
  return relative_residual <= goal.tolerance;
}

void Solver::Iteration::record(double residual, Progress& progress) {
  progress.residuals.push_back(residual / norm);
  is_met_by(progress.residuals.back());
}

/// A V-cycle. A level's region closes while the coarser ones work, so that it holds its own time only.
double Solver::cycle(std::size_t index, Start start, bool measure) {
  Level& level = *levels_[index];
  if (index + 1 == levels_.size()) {
    const Region region(team_.profiler, level.name);
    direct_.solve(level, team_.profiler);
    return 0;
  }
  {
    const Region region(team_.profiler, level.name);
    level.descend(start);
  }
  cycle(index + 1, Start::zero, false);
  const Region region(team_.profiler, level.name);
  return level.ascend(measure);
}

/// Full multigrid, up to the level below the finest.
void Solver::start_from_coarse_solutions() {
  for (std::size_t index = 0; index + 1 < levels_.size(); ++index) {
    const Region region(team_.profiler, levels_[index]->name);
    levels_[index]->restrict_f();
  }
  for (std::size_t index = levels_.size() - 1; index > 0; --index) cycle(index, Start::interpolated, false);
}

void Solver::iterate_cycles(Iteration& iteration, Progress& progress) {
  const bool full = plan_.method() == Method::fmg && !iteration.corrects && !progress.effort.guessed;
  if (full) start_from_coarse_solutions();
  std::optional<Ending> ending;
  const Start first = progress.effort.guessed ? Start::current : Start::zero;
  for (Start start = full ? Start::interpolated : first; !ending; start = Start::current) {
    iteration.record(norm_over_ranks(cycle(0, start, true)), progress);
    ending = reason_to_stop(progress.residuals, iteration.goal, true);
  }
  progress.ending = *ending;
}

/// In Polak and Ribière's form, which also bears a cycle that is not quite symmetric.
void Solver::iterate_conjugate_gradients(Iteration& iteration, Progress& progress) {
  // Further down, the running residual means nothing. With a bound, corrections go on from there.
  const bool restarts = !bounds_error();
  const double deepest_fall = restarts ? std::numeric_limits<double>::epsilon() : 1e-13;
  const Goal& goal = iteration.goal;
  Level& level = finest();
  const Stages& stages = level.stages;
  const auto& [x, b, p, q] = krylov_;
  const Field& r = level.f;
  const Field& z = level.u;
  if (!progress.effort.guessed)
    level.run("vectors", std::array{stages.combine(0, b, 0, x), stages.combine(1, b, 0, r)});
  double alpha = 0;
  double rz = 1;
  double highest = 1;
  double highest_since_centring = 1;
  double last_true_residual = std::numeric_limits<double>::infinity();
  while (true) {
    if (level.plan.fused) level.fill_ghosts(r);
    cycle(0, Start::zero, false);
    std::array dots{level.run("vectors", stages.dot(z, r)), level.run("vectors", stages.dot(z, q))};
    reduce_over_ranks(dots);
    level.run("vectors", stages.combine(1, z, alpha != 0 ? -alpha * dots[1] / rz : 0, p));
    rz = dots[0];
    level.fill_ghosts(p);
    std::array curvature{level.run("apply", stages.apply(p, q))};
    reduce_over_ranks(curvature);
    alpha = curvature[0] != 0 ? rz / curvature[0] : 0;
    const double squares = level.run(
        "vectors",
        std::array{stages.combine(alpha, p, 1, x), stages.combine(-alpha, q, 1, r), stages.dot(r, r)});
    iteration.record(norm_over_ranks(squares), progress);
    highest = std::max(highest, progress.residuals.back());
    const Goal running{std::max(goal.tolerance, deepest_fall * highest), goal.most_cycles};
    if (!reason_to_stop(progress.residuals, running, false)) {
      highest_since_centring = std::max(highest_since_centring, progress.residuals.back());
      if (progress.residuals.back() < fall_between_centrings() * highest_since_centring) {
        centre_running_residual(progress);
        highest_since_centring = progress.residuals.back();
      }
      continue;
    }

    // The running residual drifts from the true one. If that falls short, start afresh from it.
    progress.residuals.back() = replace_residual() / iteration.norm;
    ++progress.effort.true_residuals;
    const auto ending = reason_to_stop(progress.residuals, goal, false);
    progress.ending = ending.value_or(Ending::stalled);
    if (ending || !restarts || progress.residuals.back() > last_true_residual / 2) return;
    last_true_residual = progress.residuals.back();
    alpha = 0;
  }
}

double Solver::replace_residual() {
  Level& level = finest();
  level.fill_ghosts(krylov_.solution);
  level.run("apply", level.stages.residual(krylov_.solution, krylov_.rhs, level.f));
  return norm_over_ranks(level.run("vectors", level.stages.dot(level.f, level.f)));
}

void Solver::reduce_over_ranks(std::span<double> values, Reduction reduction) const {
  if (team_.world.size() == 1) return;
  const Region region(team_.profiler, "reduce", Activity::wait);
  team_.world.all_reduce(values, reduction);
}

double Solver::norm_over_ranks(double my_squares) const {
  reduce_over_ranks({&my_squares, 1});
  return std::sqrt(my_squares);
}

}  // namespace roofbeam::mg
