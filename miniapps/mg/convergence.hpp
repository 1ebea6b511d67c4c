#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::mg {

struct Goal {
  double tolerance = 1e-10;  ///< For the 2-norm of the residual, relative to that of f.
  Index most_cycles = 1000;
};

enum class Ending : std::uint8_t { converged, stalled, diverged, out_of_cycles };

/// The course of one solve.
struct Progress {
  std::vector<double> residuals;  ///< Relative, after each cycle.
  Index true_residuals = 0;       ///< How often conjugate gradients replaced their running residual.
  Ending ending = Ending::converged;

  Index cycles() const { return std::ssize(residuals); }
  /// The geometric mean of what the cycles multiplied the residual by.
  std::optional<double> factor() const;
  /// How many cycles that factor needs for a tolerance: ⌈log ε / log ρ⌉.
  std::optional<Index> cycles_for(double tolerance) const;
};

/// Why to stop after the latest cycle, if at all. Conjugate gradients' residual may rightly rise for a while,
/// so only a `steady` iteration can stall.
std::optional<Ending> reason_to_stop(const std::vector<double>& residuals, const Goal& goal, bool steady);

}  // namespace roofbeam::mg
