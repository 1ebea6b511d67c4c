#include "miniapps/mg/plan/sensitivity.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace roofbeam::mg {
namespace {

/// Neighbouring modes of an axis, taken together.
struct Band {
  double least_eigenvalue;
  double weight;  ///< The most that the squares of their normalised eigenvectors add up to in a cell.
};

std::vector<Band> bands_of(const poisson::Axis& axis) {
  std::vector<Band> bands;
  for (Index mode = 0; mode < axis.cells;) {
    const Index modes = std::min(1 + mode / 4, axis.cells - mode);
    const double eigenvalue = axis.eigenvalue(poisson::Operator::fd2, mode);
    bands.push_back({eigenvalue, (eigenvalue > 0 ? 2 : 1) * real(modes) / real(axis.cells)});
    mode += modes;
  }
  return bands;
}

}  // namespace

EigenvalueRange::EigenvalueRange(const poisson::Problem& problem)
    : lowest(problem.is_singular() ? std::numeric_limits<double>::infinity() : 0) {
  for (const poisson::Axis& axis : problem.axes) {
    highest += axis.eigenvalue(poisson::Operator::fd2, axis.cells - 1);
    if (!problem.is_singular()) {
      lowest += axis.eigenvalue(poisson::Operator::fd2, 0);
    } else if (axis.cells > 1) {
      lowest = std::min(lowest, axis.eigenvalue(poisson::Operator::fd2, 1));
    }
  }
}

/// Rounding a smooth correction leaves a residual of about 3e-8 times the condition number. Rounding the
/// couplings changes each by 2e-7 of the strongest, which matters if a weak one sets the least eigenvalue.
bool bears_single_precision(const poisson::Problem& problem) {
  constexpr double largest_condition = 2e6;
  constexpr double largest_anisotropy = 1e4;
  double shortest = std::numeric_limits<double>::infinity();
  double longest = 0;
  const EigenvalueRange spectrum(problem);
  for (const poisson::Axis& axis : problem.axes) {
    // A single cell is coupled only to Dirichlet walls, which count if they hold much of the least
    // eigenvalue.
    if (axis.cells == 1 && 10 * axis.eigenvalue(poisson::Operator::fd2, 0) < spectrum.lowest) continue;
    shortest = std::min(shortest, axis.spacing());
    longest = std::max(longest, axis.spacing());
  }
  const double condition = spectrum.condition();
  return condition <= largest_condition &&
         std::min(condition, std::pow(longest / shortest, 2)) <= largest_anisotropy;
}

double error_per_residual(const poisson::Problem& problem) {
  const std::array bands{bands_of(problem.axes[0]), bands_of(problem.axes[1]), bands_of(problem.axes[2])};
  double inverse_diagonal = 0;
  for (const Band& x : bands[0]) {
    for (const Band& y : bands[1]) {
      for (const Band& z : bands[2]) {
        const double eigenvalue = x.least_eigenvalue + y.least_eigenvalue + z.least_eigenvalue;
        if (eigenvalue > 0) inverse_diagonal += x.weight * y.weight * z.weight / eigenvalue;
      }
    }
  }
  return std::sqrt(inverse_diagonal / EigenvalueRange(problem).lowest);
}

}  // namespace roofbeam::mg
