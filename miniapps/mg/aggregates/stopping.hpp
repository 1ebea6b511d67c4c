#pragma once

// When conjugate gradients have done.
//
// A small residual can hide a large error behind weak links. The cycle does not: its aggregates follow k, so
// its correction is within a small factor of the error in every region, however weakly that is tied to the
// rest. A solve ends only on a residual that has been computed afresh, once the correction for it is small
// too.
//
// But the cycle rounds that residual to single precision, and so misses sources that are far smaller than it.
// What weak links could make of those is added to the correction, and shrinks only with the residual.

#include "miniapps/mg/convergence.hpp"

namespace roofbeam::mg::aggregates {

/// All residuals are relative to the 2-norm of f.
struct FreshResidual {
  double residual = 1;
  double rounding = 0;  ///< What the rounding of u may leave of it.
  double largest_u = 0;
  double peak = 1;  ///< No cell has more of it.
};

class StoppingRule {
 public:
  /// No residual of 1 can cause a larger error in any cell than `amplification`.
  StoppingRule(const Goal& goal, double amplification) : goal_(goal), amplification_(amplification) {}

  void take_fresh_residual(const FreshResidual& fresh);
  void take_running_residual(double residual, double largest_u);
  /// For the last residual. Says whether the solve ends without it, and how.
  std::optional<Ending> take_correction(double largest);

  /// After a running residual. It is in single precision, and drifts from the true one.
  bool needs_fresh_residual() const;
  /// On the largest error of u, relative to its largest value.
  double error_bound() const;

 private:
  /// A size that should keep falling.
  struct Descent {
    /// Whether it is below half of what it was at its last such gain.
    bool gains(double size);

    double mark = HUGE_VAL;
  };

  std::optional<Ending> ending();
  bool is_small(double share_of_rounding) const;
  bool is_out_of_cycles() const { return cycles_ >= goal_.most_cycles; }
  double wanted_estimate() const;
  /// For a residual that has had no correction yet, from the last that had.
  double foreseen_estimate() const;

  Goal goal_;
  double amplification_;
  Index cycles_ = 0;
  double residual_ = 1;
  double rounding_ = 0;
  double peak_share_ = 1;  ///< Of the last fresh residual.
  double largest_u_ = 0;
  double correction_ = 0;
  double estimate_ = 0;  ///< The last correction and what it may miss, relative to u.
  double estimated_residual_ = 1;

  // Since the last fresh residual.
  Index cycles_since_fresh_ = 0;
  double peak_correction_ = 0;
  Descent corrections_;
  Index level_corrections_ = 0;  ///< In a row, that gained little.

  // From one fresh residual to the next.
  Descent fresh_residuals_;
  Descent fresh_corrections_;
  Index idle_refreshes_ = 0;  ///< In a row, that gained little.
  Index last_gainful_cycle_ = 0;
};

}  // namespace roofbeam::mg::aggregates
