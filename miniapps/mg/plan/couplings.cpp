#include "miniapps/mg/plan/couplings.hpp"

#include <cmath>
#include <limits>

namespace roofbeam::mg {
namespace {

bool couples_cells(const poisson::Axis& axis) {
  return axis.cells > 1 || axis.boundary == poisson::Boundary::dirichlet;
}

/// The sum of a cell's two faces along an axis, in units of an inner one.
double faces_of(const poisson::Axis& axis, bool touches_wall) {
  if (!touches_wall) return 2;
  return axis.cells == 1 ? 2 * wall_factor(axis.boundary) : 1 + wall_factor(axis.boundary);
}

}  // namespace

double unit_length(const Plan& plan) {
  double unit = HUGE_VAL;
  for (const poisson::Axis& axis : plan.problem().axes) {
    if (couples_cells(axis)) unit = std::min(unit, axis.spacing());
  }
  return std::isfinite(unit) ? unit : 1;
}

std::array<double, 3> couplings_of(const Plan& plan, const LevelPlan& level) {
  std::array<double, 3> couplings{};
  for (int axis = 0; axis < 3; ++axis) {
    const poisson::Axis& grid = level.axes[axis].grid;
    if (couples_cells(grid)) couplings[axis] = std::pow(unit_length(plan) / grid.spacing(), 2);
  }
  return couplings;
}

std::array<double, 3> rounded_for_single(std::array<double, 3> couplings) {
  const double largest_diagonal = 4 * (couplings[0] + couplings[1] + couplings[2]);
  if (largest_diagonal == 0) return couplings;
  const double grain =
      std::ldexp(double{std::numeric_limits<float>::epsilon()}, std::ilogb(largest_diagonal));
  for (double& coupling : couplings) coupling = std::round(coupling / grain) * grain;
  return couplings;
}

double diagonal_of(const LevelPlan& level, const std::array<double, 3>& couplings,
                   const std::array<bool, 3>& at_wall) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += couplings[axis] * faces_of(level.axes[axis].grid, at_wall[axis]);
  return sum;
}

std::vector<int> kinds_of_rows(const LevelPlan& level) {
  const auto occurs = [&](int axis, bool at_wall) {
    const LevelAxis& along = level.axes[axis];
    return along.periodic() ? !at_wall : at_wall || along.grid.cells > 2;
  };
  std::vector<int> kinds;
  for (int kind = 0; kind < 4; ++kind) {
    if (occurs(0, kind >= 2) && occurs(1, kind % 2 == 1)) kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace roofbeam::mg
