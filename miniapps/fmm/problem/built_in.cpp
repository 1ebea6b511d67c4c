#include "miniapps/fmm/problem/built_in.hpp"

#include <cmath>
#include <numbers>

namespace roofbeam::fmm {
namespace {

/// The radius within which this share of the cut cluster lies.
double plummer_radius(double share) {
  constexpr double cut = 100;
  const double mass = share * std::pow(1 + 1 / (cut * cut), -1.5);
  const double root = std::cbrt(mass);
  return root / std::sqrt(1 - root * root);
}

}  // namespace

std::vector<double> built_in_particles(Distribution distribution, double size, Range numbers) {
  std::vector<double> rows(4 * numbers.size());
  place_built_in_particles(distribution, size, numbers, rows);
  return rows;
}

void place_built_in_particles(Distribution distribution, double size, Range numbers, std::span<double> rows) {
#pragma omp parallel for if (numbers.size() > 4096)
  for (Index i = 0; i < numbers.size(); ++i) {
    double* row = &rows[4 * i];
    for (int column = 0; column < 4; ++column) row[column] = uniform_at(4 * (numbers.begin + i) + column);
    row[3] -= 0.5;
    if (distribution != Distribution::cube) {
      const double radius = distribution == Distribution::sphere ? 1 : plummer_radius(row[0]);
      const double angle = 2 * std::numbers::pi * row[1];
      const double height = 2 * row[2] - 1;
      row[0] = radius * std::sqrt(1 - height * height) * std::cos(angle);
      row[1] = radius * std::sqrt(1 - height * height) * std::sin(angle);
      row[2] = radius * height;
    }
    for (int axis = 0; axis < 3; ++axis) row[axis] *= size;
  }
}

}  // namespace roofbeam::fmm
