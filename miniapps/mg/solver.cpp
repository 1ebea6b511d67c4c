// The algorithm. solver_mixed.cpp runs its cycles in single precision, solver_fields.cpp takes fields in and
// out, solver_error_bound.cpp makes sure of u, and solver_verdict.cpp says whether a solve has succeeded.

#include "miniapps/mg/solver.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "common/base/errors.hpp"
#include "miniapps/mg/plan/tiling.hpp"

namespace roofbeam::mg {

/// Coarse levels then wake only the threads that they use. A rank with few cells wakes none.
void Solver::with_threads_standing_by(CallableRef<> work) const {
  const bool has_teams = !aggregated_ && !plan_.target().is_gpu() &&
                         threads_for(volume(finest().layout.stored), profiler_.threads()) > 1;
  with_standing_team(has_teams ? profiler_.threads() : 1, work);
}

Progress Solver::solve(const Goal& goal) {
  Progress progress;
  with_threads_standing_by([&] { solve_from(goal, progress); });
  return progress;
}

void Solver::solve_from(const Goal& goal, Progress& progress, const step::CopyOut* copy, Findings* found) {
  if (std::isnan(goal.tolerance) || goal.tolerance <= 0 || goal.tolerance >= 1)
    throw InputError(fmt::format("the tolerance must lie between 0 and 1, and is {}", goal.tolerance));
  if (goal.most_cycles < 1)
    throw InputError(fmt::format("a solve needs at least one cycle, and is allowed {}", goal.most_cycles));
  require_fields();
  if (aggregated_) {
    aggregated_->solve(goal, error_per_source(), progress);
  } else if (f_norm_ == 0) {
    solution().clear();
    progress.first_residual = 0;
  } else if (bounds_error()) {
    solve_with_error_bound(goal, progress);
  } else {
    iterate({.goal = goal, .norm = f_norm_, .copy = copy, .found = found}, progress);
  }
  goal_ = goal;
  progress_ = progress;
  has_solved_ = true;
}

void Solver::iterate(Iteration iteration, Progress& progress) {
  if (progress.effort.guessed && iteration.is_met_by(progress.first_residual)) return;
  if (plan_.method() == Method::cg) {
    iterate_conjugate_gradients(iteration, progress);
  } else if (plan_.is_mixed()) {
    iterate_in_mixed_precision(iteration.goal, progress);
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

/// The V-cycle.
Findings Solver::cycle(std::size_t index, Start start, const Finish& finish) {
  GridLevel& level = *levels_[index];
  if (index + 1 == levels_.size()) {
    direct_.solve(context_of(index), level);
    return {};
  }
  level.smooth_and_restrict(start);
  if (index + 1 == plan_.first_small_level()) {
    small_levels_->run(Start::zero, [&] { cycle(index + 1, Start::zero); });
  } else {
    cycle(index + 1, Start::zero);
  }
  return level.correct_and_smooth(finish);
}

/// Full multigrid on this level, whose f is in place.
void Solver::solve_from_coarser(std::size_t index) {
  const auto work = [&] {
    if (index + 1 < levels_.size()) {
      levels_[index]->restrict_f();
      solve_from_coarser(index + 1);
    }
    cycle(index, Start::interpolated);
  };
  if (index == plan_.first_small_level()) {
    small_levels_->run(Start::interpolated, work);
  } else {
    work();
  }
}

void Solver::iterate_cycles(Iteration& iteration, Progress& progress) {
  Start start = progress.effort.guessed ? Start::current : Start::zero;
  if (plan_.method() == Method::fmg && start == Start::zero && !iteration.corrects) {
    finest().restrict_f(progress.effort.copies.restrict_f);
    solve_from_coarser(1);
    start = Start::interpolated;
  }
  std::optional<Ending> ending;
  for (; !ending; start = Start::current) {
    const Findings found = cycle(0, start, {.measures = true, .copy = iteration.copy});
    if (std::exchange(iteration.copy, nullptr) != nullptr) *iteration.found = found;
    iteration.record(norm_over_ranks(found.products), progress);
    report(progress, iteration.goal);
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
  GridLevel& level = finest();
  const auto& [x, b, p, q] = krylov_;
  const GridField& r = level.f;
  const GridField& z = level.u;
  // A guess has left its residual in r.
  if (!progress.effort.guessed) level.run("vectors", {step::Combine{0, b, 0, x}, step::Combine{1, b, 0, r}});
  double alpha = 0;
  double rz = 1;
  double highest = 1;
  double highest_since_centring = 1;
  double last_true_residual = std::numeric_limits<double>::infinity();
  while (true) {
    if (level.plan.fused) level.fill_ghosts(r);
    cycle(0, Start::zero);
    std::array dots{level.run("vectors", {step::Dot{z, r}}).products,
                    level.run("vectors", {step::Dot{z, q}}).products};
    reduce_over_ranks(dots);
    level.run("vectors", {step::Combine{1, z, alpha != 0 ? -alpha * dots[1] / rz : 0, p}});
    rz = dots[0];
    level.fill_ghosts(p);
    std::array curvature{level.run("apply", {step::Apply{p, q}}).products};
    reduce_over_ranks(curvature);
    alpha = curvature[0] != 0 ? rz / curvature[0] : 0;
    const double squares =
        level.run("vectors", {step::Combine{alpha, p, 1, x}, step::Combine{-alpha, q, 1, r}, step::Dot{r, r}})
            .products;
    iteration.record(norm_over_ranks(squares), progress);
    report(progress, goal);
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

void Solver::report(const Progress& progress, const Goal& goal) const {
  profiler_.report_progress([&] { return progress.describe(goal); });
}

double Solver::replace_residual() {
  GridLevel& level = finest();
  level.fill_ghosts(krylov_.solution);
  level.run("apply", {step::Residual{krylov_.solution, krylov_.rhs, level.f}});
  return norm_over_ranks(level.run("vectors", {step::Dot{level.f, level.f}}).products);
}

void Solver::reduce_over_ranks(std::span<double> values, Reduction reduction) const {
  if (world_.size() == 1) return;
  const Region region(profiler_, "reduce", Activity::wait);
  world_.all_reduce(values, reduction);
}

double Solver::norm_over_ranks(double my_squares) const {
  reduce_over_ranks({&my_squares, 1});
  return std::sqrt(my_squares);
}

}  // namespace roofbeam::mg
