#pragma once

// What is done for one point, or one pair.

#include <numbers>

#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

/// From a target to a source in this image. Across a periodic face, the point at the upper end moves down by
/// a period exactly.
constexpr Position separation(const Position& target, const Position& source, int image, double period) {
  Position apart{};
  for (int axis = 0; axis < 3; ++axis) {
    const int step = step_along(image, axis);
    apart[axis] = (source[axis] - (step < 0 ? period : 0)) - (target[axis] - (step > 0 ? period : 0));
  }
  return apart;
}

/// A source's part of the `Moments`.
constexpr std::array<double, 5> moments_at(const Position& point, double charge, double period) {
  const Position x{point[0] / period, point[1] / period, point[2] / period};
  return {charge * x[0], charge * x[1], charge * x[2], charge,
          charge * (x[0] * x[0] + x[1] * x[1] + x[2] * x[2])};
}

/// The potential and the gradient of a periodic cube's background.
constexpr std::array<double, 4> background_at(const Position& point, const std::array<double, 5>& moments,
                                              double period) {
  const double factor = 2 * std::numbers::pi / 3 / period;
  std::array<double, 4> field{moments[4]};
  for (int axis = 0; axis < 3; ++axis) {
    const double y = point[axis] / period;
    field[0] += (moments[3] * y - 2 * moments[axis]) * y;
    field[1 + axis] = 2 * factor / period * (moments[3] * y - moments[axis]);
  }
  field[0] *= factor;
  return field;
}

}  // namespace roofbeam::fmm
