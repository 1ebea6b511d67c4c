#pragma once

// The combined interpolant, from the grids' values alone and without any hierarchy.

#include <cmath>
#include <functional>
#include <span>

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

/// A grid's value at one of its points.
using GridFunction = std::function<double(int grid, std::span<const double> point)>;

inline double plain_interpolant(const Scheme& scheme, const std::vector<int>& coefficients,
                                const GridFunction& value, std::span<const double> at) {
  double sum = 0;
  std::vector<double> point(at.size());
  for (int grid = 0; grid < std::ssize(coefficients); ++grid) {
    for (unsigned corner = 0; coefficients[grid] != 0 && corner < 1U << at.size(); ++corner) {
      double weight = coefficients[grid];
      for (std::size_t axis = 0; axis < at.size(); ++axis) {
        const double cells = std::ldexp(1.0, scheme.levels()[grid][axis]);
        const double node = std::floor(at[axis] * cells) + (corner >> axis & 1);
        weight *= 1 - std::abs(at[axis] * cells - node);
        point[axis] = scheme.axes()[axis].periodic ? std::fmod(node / cells, 1.0) : node / cells;
      }
      if (weight != 0) sum += weight * value(grid, point);
    }
  }
  return sum;
}

}  // namespace roofbeam::combi
