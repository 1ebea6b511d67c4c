#pragma once

// When conjugate gradients have done.
//
// A small residual can hide a large error behind weak links. The cycle does not: its aggregates follow k, so
// its correction is within a small factor of the error in every region, however weakly that is tied to the
// rest. A solve ends only on a residual that has been computed afresh, once the correction for it is small
// too.

#include "miniapps/mg/convergence.hpp"

namespace roofbeam::mg::aggregates {

/// Residuals are relative to f.
class StoppingRule {
 public:
  /// Unless the problem `hides_errors`, the last residual gets no correction of its own.
  StoppingRule(const Goal& goal, bool hides_errors) : goal_(goal), hides_errors_(hides_errors) {}

  /// `rounding` is what the rounding of u may leave of it.
  void take_fresh_residual(double residual, double rounding, double largest_u);
  void take_running_residual(double residual, double largest_u);
  void take_correction(double largest);

  /// After a residual: whether the solve ends on it, without a cycle.
  std::optional<Ending> ending_by_residual() const;
  /// After a correction.
  std::optional<Ending> ending_by_correction();
  /// After a running residual. It is in single precision, and drifts from the true one.
  bool needs_fresh_residual() const;

  /// On the largest error of u, relative to its largest value.
  std::optional<double> error_bound() const;

 private:
  bool is_small(double share_of_rounding) const;
  bool is_out_of_cycles() const { return cycles_ >= goal_.most_cycles; }
  double wanted_estimate() const;
  /// For a residual that has had no correction yet, from the last that had.
  double foreseen_estimate() const;

  Goal goal_;
  bool hides_errors_;
  Index cycles_ = 0;
  Index cycles_since_fresh_ = 0;
  double residual_ = 1;
  double rounding_ = 0;
  double largest_u_ = 0;
  double correction_ = 0;
  double peak_correction_ = 0;  ///< Since the last fresh residual.
  double estimate_ = 0;         ///< The last correction, relative to u.
  double estimated_residual_ = 1;
  double best_shortfall_ = HUGE_VAL;
  int idle_ = 0;  ///< Fresh residuals in a row that gained little.
};

}  // namespace roofbeam::mg::aggregates
