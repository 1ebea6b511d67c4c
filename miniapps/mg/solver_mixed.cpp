// V-cycles in single precision. In each round, up to two of them find a correction for the residual of u.
// Then u takes it, and the residual is computed afresh, both in double. Only such a residual ends a solve.

#include <cmath>

#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {

/// A power of two that brings f to about a thousand. The squares of all residuals from rounding to divergence
/// then fit in a float.
double Solver::scale_for_single() const {
  return std::ldexp(1.0, 10 - std::ilogb(f_norm_ / std::sqrt(real(volume(outer_->plan.shape())))));
}

Step Solver::narrowed_residual() const {
  return step::NarrowResidual{outer_->u, outer_->f, levels_.front()->f, scale_for_single()};
}

/// Runs a round's first cycle, and returns an estimate of the relative residual that it would leave.
double Solver::begin_round() {
  if (GridLevel& level = *levels_.front(); level.plan.fused) {
    const Region region(profiler_, level.name);
    level.fill_ghosts(level.f);
  }
  return norm_over_ranks(cycle(0, Start::zero, {.measures = true}).products) / scale_for_single() / f_norm_;
}

/// Ends a round, and returns the relative residual. Ghosts take the same correction as their originals, so u
/// itself is never sent.
double Solver::update(Progress& progress) {
  const GridField& correction = levels_.front()->u;
  const bool adds = progress.effort.guessed || progress.effort.updates > 0;
  ++progress.effort.updates;
  Findings found;
  {
    const Region region(profiler_, outer_->name);
    correction_faces_->run(correction);
    found = outer_->run(
        "update",
        {step::Widen{correction, outer_->u, 1 / scale_for_single(), adds, {1, 1, 1}}, narrowed_residual()});
  }
  return norm_over_ranks(found.products) / f_norm_;
}

void Solver::iterate_in_mixed_precision(const Goal& goal, Progress& progress) {
  // A guess has left its residual in place.
  if (!progress.effort.guessed) {
    const Region region(profiler_, outer_->name);
    outer_->run("update", {step::Narrow{outer_->f, levels_.front()->f, scale_for_single()}});
  }
  std::vector<double>& residuals = progress.residuals;
  bool second_cycles_gain = true;
  std::optional<Ending> ending;
  while (!ending) {
    const double estimate = begin_round();
    residuals.push_back(estimate);
    if (second_cycles_gain && !reason_to_stop(residuals, goal, true)) {
      report(progress, goal);
      cycle(0, Start::current);
      const double residual = update(progress);
      // If not, rounding has set in, which the estimate could not see.
      second_cycles_gain = residual < estimate;
      if (!second_cycles_gain) residuals.back() = residual;
      residuals.push_back(residual);
    } else {
      residuals.back() = update(progress);
    }
    report(progress, goal);
    ending = reason_to_stop(residuals, goal, true);
  }
  progress.ending = *ending;
}

}  // namespace roofbeam::mg
