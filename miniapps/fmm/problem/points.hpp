#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// Of a coordinate, a charge and the period.
inline constexpr double largest_magnitude = 1e100;

using Position = std::array<double, 3>;

/// A position as a sum of two, which holds a box's centre exactly at any depth.
struct Centre {
  Position high{};
  Position low{};
};

/// Indexes what is kept for each set of points. Where the sources are the targets, the two are equal.
enum Set : std::uint8_t { source_set, target_set };

/// Every `stride`-th of some values, or rows that start there.
struct Strided {
  const double* first = nullptr;
  Index count = 0;
  Index stride = 1;

  constexpr const double* operator[](Index i) const { return first + i * stride; }
};

/// The box around some points, as they were given.
struct Extent {
  Position low{largest_magnitude, largest_magnitude, largest_magnitude};
  Position high{-largest_magnitude, -largest_magnitude, -largest_magnitude};
  bool is_valid = true;  ///< Unless a coordinate is too large, or not a number.

  void include(const Extent& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
    is_valid &= other.is_valid;
  }
};

}  // namespace roofbeam::fmm
