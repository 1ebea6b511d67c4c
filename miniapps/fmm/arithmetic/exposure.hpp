#pragma once

// How the likely error of an expansion depends on the place.

#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

constexpr double to_the_eighth(double x) { return (x * x) * (x * x) * (x * x) * (x * x); }

/// A point's squared distances from a box's centre along each axis, in half sides.
constexpr Position squares_from(const Centre& centre, double side, const Position& point) {
  Position squares{};
  for (int axis = 0; axis < 3; ++axis) {
    const double along = ((point[axis] - centre.high[axis]) - centre.low[axis]) * (2 / side);
    squares[axis] = along * along;
  }
  return squares;
}

/// How a local expansion's squared error varies through its box. The numbers are fitted to measured errors.
constexpr double exposure_within(const Position& squares) {
  const double in_plane = std::max(squares[0], squares[1]);
  const double by_face = to_the_eighth(std::max(in_plane, squares[2]));
  const double by_corner = to_the_eighth((squares[0] + squares[1] + squares[2]) / 3);
  return 0.05 + by_face + 30 * by_corner;
}

/// How it falls with the distance between a box and a single point, from 1 at one and a half sides.
constexpr double exposure_outside(const Position& squares) {
  return to_the_eighth(9 / (squares[0] + squares[1] + squares[2]));
}

/// What a box's squared error is worth in the units of a leaf.
constexpr double in_units_of_leaf(double leaf_side, double box_side) {
  const double ratio = std::min(1e50, leaf_side / box_side);
  return ratio * ratio;
}

/// A periodic root has so many images two periods away, and the further ones matter less.
inline constexpr double nearest_far_images = 98;

}  // namespace roofbeam::fmm
