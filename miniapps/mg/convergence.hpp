#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "miniapps/mg/model/regions.hpp"

namespace roofbeam::mg {

struct Goal {
  double tolerance = 1e-10;  ///< For the 2-norm of the residual, relative to that of f.
  Index most_cycles = 1000;
  /// Whether a solve succeeds if only rounding keeps its residual above the tolerance.
  bool yields_to_rounding = true;

  /// For the largest error of u, relative to its largest value.
  double allowed_error() const;
};

/// `unsure` means that the residual meets the tolerance, but may still hide a large error.
enum class Ending : std::uint8_t { converged, stalled, diverged, out_of_cycles, unsure };

/// The course of one solve.
struct Progress {
  std::vector<double> residuals;  ///< Relative, after each cycle.
  Ending ending = Ending::converged;
  /// On the largest error of u, relative to its largest value. None where the residual speaks for the error.
  std::optional<double> error_bound;
  models::MultigridEffort effort;
  double first_residual = 1;  ///< Before any cycle: 1 from zero, or that of the first guess.

  double residual() const { return residuals.empty() ? first_residual : residuals.back(); }
  Index cycles() const { return std::ssize(residuals); }
  bool is_sure(const Goal& goal) const { return error_bound.value_or(HUGE_VAL) <= goal.allowed_error(); }
  /// The geometric mean of what the cycles multiplied the residual by.
  std::optional<double> factor() const;
  /// How many cycles that factor needs for a tolerance: ⌈log ε / log ρ⌉.
  std::optional<Index> cycles_for(double tolerance) const;
};

/// Why to stop after the latest cycle, if at all. Conjugate gradients' residual may rightly rise for a while,
/// so only a `steady` iteration can stall.
std::optional<Ending> reason_to_stop(const std::vector<double>& residuals, const Goal& goal, bool steady);

}  // namespace roofbeam::mg
