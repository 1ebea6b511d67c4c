// The algorithm. solver_fields.cpp takes fields in and out.

#include "miniapps/mg/solver.hpp"

#include <cmath>
#include <limits>

namespace roofbeam::mg {

Progress Solver::solve(const Goal& goal) {
  Progress progress;
  if (f_norm_ == 0) return progress;
  if (plan_.method() == Method::cg) {
    iterate_conjugate_gradients(goal, progress);
  } else {
    iterate_cycles(goal, progress);
  }
  return progress;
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

void Solver::iterate_cycles(const Goal& goal, Progress& progress) {
  if (plan_.method() == Method::fmg) start_from_coarse_solutions();
  std::optional<Ending> ending;
  for (Start start = plan_.method() == Method::fmg ? Start::interpolated : Start::zero; !ending;
       start = Start::current) {
    progress.residuals.push_back(relative_norm(cycle(0, start, true)));
    ending = reason_to_stop(progress.residuals, goal, true);
  }
  progress.ending = *ending;
}

/// In Polak and Ribière's form, which also bears a cycle that is not quite symmetric.
void Solver::iterate_conjugate_gradients(const Goal& goal, Progress& progress) {
  Level& level = finest();
  const Stages& stages = level.stages;
  const auto& [x, b, p, q] = krylov_;
  const Field& r = level.f;
  const Field& z = level.u;
  level.run("vectors", std::array{stages.combine(0, b, 0, x), stages.combine(1, b, 0, r)});
  double alpha = 0;
  double rz = 1;
  double last_true_residual = std::numeric_limits<double>::infinity();
  while (true) {
    if (level.plan.fused) level.fill_ghosts(r);
    cycle(0, Start::zero, false);
    std::array dots{level.run("vectors", stages.dot(z, r)), level.run("vectors", stages.dot(z, q))};
    sum_over_ranks(dots);
    level.run("vectors", stages.combine(1, z, -alpha * dots[1] / rz, p));
    rz = dots[0];
    level.fill_ghosts(p);
    std::array curvature{level.run("apply", stages.apply(p, q))};
    sum_over_ranks(curvature);
    alpha = curvature[0] != 0 ? rz / curvature[0] : 0;
    const double squares = level.run(
        "vectors",
        std::array{stages.combine(alpha, p, 1, x), stages.combine(-alpha, q, 1, r), stages.dot(r, r)});
    progress.residuals.push_back(relative_norm(squares));
    // Below the rounding unit, the running residual means nothing.
    const Goal running{std::max(goal.tolerance, std::numeric_limits<double>::epsilon()), goal.most_cycles};
    if (!reason_to_stop(progress.residuals, running, false)) continue;

    // The running residual drifts from the true one. If that falls short, start afresh from it.
    progress.residuals.back() = replace_residual();
    ++progress.true_residuals;
    const auto ending = reason_to_stop(progress.residuals, goal, false);
    progress.ending = ending.value_or(Ending::stalled);
    if (ending || progress.residuals.back() > last_true_residual / 2) return;
    last_true_residual = progress.residuals.back();
    alpha = 0;
  }
}

double Solver::replace_residual() {
  Level& level = finest();
  level.fill_ghosts(krylov_.solution);
  level.run("apply", level.stages.residual(krylov_.solution, krylov_.rhs, level.f));
  return relative_norm(level.run("vectors", level.stages.dot(level.f, level.f)));
}

void Solver::sum_over_ranks(std::span<double> values) const {
  if (team_.world.size() == 1) return;
  const Region region(team_.profiler, "reduce", Activity::wait);
  team_.world.all_reduce(values, Reduction::sum);
}

double Solver::relative_norm(double my_squares) const {
  sum_over_ranks({&my_squares, 1});
  return std::sqrt(my_squares) / f_norm_;
}

}  // namespace roofbeam::mg
