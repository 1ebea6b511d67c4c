#pragma once

// The 7-point operator of one level: (A u)_i = diagonal_i u_i - Σ coupling u_neighbour.

#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// What a wall adds to the diagonal, in units of an inner face: the ghost is -u or +u.
constexpr double wall_factor(poisson::Boundary boundary) {
  return boundary == poisson::Boundary::dirichlet ? 2 : 0;
}

/// The shortest spacing that couples cells. Lengths count in it, so that no norm overflows.
double unit_length(const Plan& plan);
/// 1 / h² along each axis. A lone cell between Neumann walls has no coupling, however thin it is.
std::array<double, 3> couplings_of(const Plan& plan, const LevelPlan& level);
/// Rounded so that single precision holds them and every diagonal exactly. An error in the diagonal would
/// shift all eigenvalues alike, which the least cannot bear.
std::array<double, 3> rounded_for_single(std::array<double, 3> couplings);
/// With k = 1, of a cell that does or does not touch a wall along each axis.
double diagonal_of(const LevelPlan& level, const std::array<double, 3>& couplings,
                   const std::array<bool, 3>& at_wall);
/// With k = 1, rows differ only by whether they touch a wall in x (2) and in y (1). These sums occur.
std::vector<int> kinds_of_rows(const LevelPlan& level);

}  // namespace roofbeam::mg
