// How the solver makes sure of u where a small residual does not: it goes on until the residual is so small
// that even the weakest link cannot turn it into a large error.
//
// That can be far below what the rounding of u leaves. So u then gets a correction that is kept apart, and
// the residual of the two together is balanced in twice the precision.

#include <cmath>
#include <limits>

#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

constexpr double rounding_unit = std::numeric_limits<double>::epsilon();

}  // namespace

bool Solver::bounds_error() const {
  if (aggregated_) return true;
  const double contrast = k_range_[1] / k_range_[0];
  return contrast > mild_contrast || contrast * spectrum_.condition() > mild_condition;
}

/// The largest error in any cell that a residual with a 2-norm of 1 can hide, in the solver's units.
double Solver::error_per_source() const { return error_per_residual_ / (unit_ * unit_) / k_range_[0]; }

Solver::Scales Solver::scales_of(const GridField& u, Progress& progress) const {
  const Region region(profiler_, "bound");
  ++progress.effort.ranges;
  const auto [least, most] = range_over_ranks(finest().run("cells", {step::Extremes{u}}));
  const double largest = std::max(-least, most);
  const double size = plan_.singular() ? (most - least) / 2 : largest;
  const double root_of_cells = std::sqrt(real(volume(finest().plan.shape())));
  const double area = unit_ * unit_;
  return {.error = error_per_source() * f_norm_ / size,
          .rounding =
              4 * rounding_unit * spectrum_.highest * area * k_range_[1] * largest * root_of_cells / f_norm_};
}

/// Leaves the residual of the parts' sum as the right-hand side, and returns its relative norm.
double Solver::balance(std::span<const GridField* const> parts) {
  const Region region(profiler_, "bound");
  GridLevel& level = finest();
  const GridField& r = rhs();
  level.fill_ghosts(*parts.back());
  std::array sum{level.run("cells", {step::Balance{parts, given_f_, r, f_means_}}).sum};
  reduce_over_ranks(sum);
  const double mean = plan_.singular() ? mean_from(sum[0]) : 0;
  return norm_over_ranks(level.run("cells", {step::Shift{r, r, mean}, step::Dot{r, r}}).products) / f_norm_;
}

void Solver::restore_right_hand_side() {
  const Region region(profiler_, "bound");
  finest().run("cells", {step::Shift{given_f_, rhs(), f_means_[0]}, step::Shift{rhs(), rhs(), f_means_[1]}});
  finest().fill_ghosts(rhs());
}

/// In a singular problem, rounding gives conjugate gradients' residual a mean that no step can remove. A
/// cycle amplifies it by the weakest link, and the iteration diverges once it outweighs the rest.
double Solver::fall_between_centrings() const {
  constexpr double margin = 1e3;
  if (!plan_.singular() || !bounds_error()) return 0;
  return std::min(0.1, margin * rounding_unit * std::sqrt(k_range_[1] / k_range_[0] * spectrum_.condition()));
}

void Solver::centre_running_residual(Progress& progress) {
  const Region region(profiler_, "bound");
  ++progress.effort.centrings;
  const GridField& r = finest().f;
  std::array sum{finest().run("cells", {step::Sum{r}}).sum};
  reduce_over_ranks(sum);
  finest().run("cells", {step::Shift{r, r, mean_from(sum[0])}});
}

void Solver::solve_with_error_bound(const Goal& goal, Progress& progress) {
  Scales scales;
  Index measured_after = -1;
  const auto measure = [&] {
    if (std::exchange(measured_after, progress.cycles()) != progress.cycles())
      scales = scales_of(solution(), progress);
  };
  const auto stricter_tolerance = [&] {
    measure();
    // The true rounding is far below its bound, and a cycle gains more before a restart than after.
    return std::min(goal.tolerance,
                    std::max(goal.allowed_error() / scales.error - scales.rounding, scales.rounding / 100));
  };
  iterate({.goal = goal, .norm = f_norm_, .stricter_tolerance = stricter_tolerance}, progress);
  if (progress.residual() <= goal.tolerance) progress.ending = Ending::converged;
  if (progress.ending == Ending::diverged || progress.ending == Ending::out_of_cycles) return;
  measure();
  progress.error_bound = scales.error * (progress.residual() + scales.rounding);
  if (progress.ending != Ending::converged || !progress.is_sure(goal)) refine(goal, scales, progress);
}

/// Adds a correction to `refined_`, and returns the relative residual of their sum before it was rounded.
double Solver::correct(const Goal& goal, double residual, Progress& progress) {
  {
    const Region region(profiler_, "bound");
    finest().fill_ghosts(rhs());
  }
  Progress round;
  iterate({.goal = goal, .norm = residual * f_norm_, .corrects = true}, round);
  for (const double each : round.residuals) progress.residuals.push_back(each * residual);
  progress.effort.true_residuals += round.effort.true_residuals;
  progress.effort.centrings += round.effort.centrings;
  ++progress.effort.corrections;
  progress.ending = round.ending;
  const double left = balance(std::array<const GridField*, 2>{&refined_, &solution()});
  const Region region(profiler_, "bound");
  finest().run("cells", {step::Add{solution(), refined_}});
  return left;
}

void Solver::refine(const Goal& goal, Scales scales, Progress& progress) {
  // A correction that finds a hidden error is large, and so is its rounding. Only the next one gains.
  constexpr int patience = 3;
  progress.effort.balances = true;
  std::swap(solution(), refined_);
  const std::array<const GridField*, 1> u{&refined_};
  double residual = balance(u);
  double left = residual;
  double best_excess = HUGE_VAL;
  for (int idle = 0; idle < patience; ++idle) {
    const double for_tolerance =
        residual <= goal.tolerance ? goal.tolerance : std::max(goal.tolerance / 2, rounding_unit);
    const double wanted = std::min(goal.allowed_error() / scales.error, for_tolerance);
    if (left <= wanted || !std::isfinite(left) || progress.ending == Ending::diverged) break;
    if (progress.cycles() >= goal.most_cycles) {
      progress.ending = Ending::out_of_cycles;
      break;
    }
    const double reduction = std::min(0.1, wanted / residual / 2);
    left = correct({reduction, goal.most_cycles - progress.cycles()}, residual, progress);
    scales = scales_of(refined_, progress);
    residual = balance(u);
    left = std::min(left, residual);
    if (const double excess = left / wanted; excess < best_excess / 2) {
      best_excess = excess;
      idle = -1;
    }
  }
  std::swap(solution(), refined_);
  restore_right_hand_side();
  (progress.cycles() > 0 ? progress.residuals.back() : progress.first_residual) = residual;
  progress.error_bound = scales.error * left + rounding_unit;
  if (residual <= goal.tolerance) {
    progress.ending = progress.is_sure(goal) ? Ending::converged : Ending::unsure;
  } else if (progress.ending == Ending::converged) {
    progress.ending = Ending::stalled;
  }
}

}  // namespace roofbeam::mg
