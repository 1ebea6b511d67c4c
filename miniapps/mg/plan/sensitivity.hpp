#pragma once

// How large an error a residual can hide, from the spectrum of the stencil with k = 1: no MPI and no data.

#include "common/poisson/problem.hpp"

namespace roofbeam::mg {

/// Up to this condition number and this contrast, a cycle reduces all parts of the error about alike, and
/// rounding spoils none. The residual then speaks for the error.
inline constexpr double mild_condition = 1e10;
inline constexpr double mild_contrast = 10;

/// The least eigenvalue that is not zero, and the greatest.
struct EigenvalueRange {
  explicit EigenvalueRange(const poisson::Problem& problem);

  double condition() const { return highest / lowest; }

  double lowest;
  double highest = 0;
};

/// Whether cycles in single precision converge about as fast as in double.
bool bears_single_precision(const poisson::Problem& problem);

/// The most that any cell's error can be, if the residual has a 2-norm of 1 and k is at least 1 everywhere.
///
/// Raising a conductance can only lower the inverse G of the operator, as a quadratic form. So the G of k = 1
/// serves for every k in |error_i|² ≤ G_ii (r, G r) ≤ G_ii |r|² / lowest.
double error_per_residual(const poisson::Problem& problem);

}  // namespace roofbeam::mg
