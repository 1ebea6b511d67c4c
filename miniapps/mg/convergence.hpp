#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "miniapps/mg/aggregates/plan/census.hpp"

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

/// The passes that took the caller's arrays in and out, where those are part of the solve.
struct Copies {
  Index of_f = 0;           ///< Two if f had to be scaled.
  Index shifts_of_f = 0;    ///< That took a mean off it.
  bool restrict_f = false;  ///< All of those also restricted f, for full multigrid.
  Index ranges = 0;         ///< Of arrays with extreme values.
  bool of_guess = false;
  bool tried_guess = false;  ///< Its residual was found.
  bool in_last_leg = false;  ///< The first cycle copied u out.
  bool of_u = false;         ///< A pass of its own did.
};

/// What a solve did besides its cycles.
struct Effort {
  Index updates = 0;         ///< How often a correction in single precision was added to u.
  Index true_residuals = 0;  ///< How often conjugate gradients replaced their running residual.
  Index ranges = 0;          ///< How often the range of u was found, to bound its error.
  bool balances = false;     ///< That bound needed the residual in twice the precision.
  Index corrections = 0;     ///< Further iterations from zero, for such a residual.
  Index centrings = 0;       ///< How often the running residual had its mean taken off.
  bool guessed = false;      ///< It started from a first guess.
  bool checked = false;      ///< Its verdict needed the plain residual.
  Copies copies;
  // Only with aggregates.
  bool estimated = false;  ///< It ended with a cycle that only estimated the error.
  aggregates::Census census;
};

/// The course of one solve.
struct Progress {
  std::vector<double> residuals;  ///< Relative, after each cycle.
  Ending ending = Ending::converged;
  /// On the largest error of u, relative to its largest value. None where the residual speaks for the error.
  std::optional<double> error_bound;
  Effort effort;
  double first_residual = 1;  ///< Before any cycle: 1 from zero, or that of the first guess.

  double residual() const { return residuals.empty() ? first_residual : residuals.back(); }
  Index cycles() const { return std::ssize(residuals); }
  bool is_sure(const Goal& goal) const { return error_bound.value_or(HUGE_VAL) <= goal.allowed_error(); }
  /// The geometric mean of what the cycles multiplied the residual by.
  std::optional<double> factor() const;
  /// How many cycles that factor needs for a tolerance: ⌈log ε / log ρ⌉.
  std::optional<Index> cycles_for(double tolerance) const;
  /// In a line, for a user who waits.
  std::string describe(const Goal& goal) const;
};

/// Why to stop after the latest cycle, if at all. Conjugate gradients' residual may rightly rise for a while,
/// so only a `steady` iteration can stall.
std::optional<Ending> reason_to_stop(const std::vector<double>& residuals, const Goal& goal, bool steady);

}  // namespace roofbeam::mg
