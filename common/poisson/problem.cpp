#include "common/poisson/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace roofbeam::poisson {
namespace {

using std::numbers::pi;

/// The number of half waves that a mode fits in the box.
Index half_waves(Boundary boundary, Index mode) {
  if (boundary == Boundary::periodic) return (mode + 1) / 2 * 2;
  return boundary == Boundary::dirichlet ? mode + 1 : mode;
}

}  // namespace

double Axis::eigenvalue(Operator op, Index mode) const {
  const double wave_number = pi * static_cast<double>(half_waves(boundary, mode)) / length;
  const double root =
      op == Operator::spectral ? wave_number : 2 * std::sin(wave_number * spacing() / 2) / spacing();
  return root * root;
}

std::vector<double> Axis::eigenvector(Index mode, Range part) const {
  const bool periodic = boundary == Boundary::periodic;
  const bool is_sine = periodic ? mode > 0 && mode % 2 == 0 : boundary == Boundary::dirichlet;
  std::vector<double> values;
  values.reserve(part.size());
  for (Index i = part.begin; i < part.end; ++i) {
    // The angle is reduced in integers, so that high modes are as accurate as low ones.
    const Index steps = half_waves(boundary, mode) * (periodic ? 2 * i : 2 * i + 1) % (4 * cells);
    const double angle = pi * static_cast<double>(steps) / static_cast<double>(2 * cells);
    values.push_back(is_sine ? std::sin(angle) : std::cos(angle));
  }
  return values;
}

bool Problem::has(Boundary boundary) const { return std::ranges::count(axes, boundary, &Axis::boundary) > 0; }

}  // namespace roofbeam::poisson
