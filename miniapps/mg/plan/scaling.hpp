#pragma once

// Lengths, k and f are scaled to about 1, so that no norm overflows.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace roofbeam::mg {

/// A number to multiply by, as two factors, since it may lie beyond the range of a double.
using Factors = std::array<double, 2>;

inline Factors factors_of(long double scale) {
  const long double root = std::ldexp(1.0L, std::ilogb(scale) / 2);
  return {static_cast<double>(scale / root), static_cast<double>(root)};
}

/// Dividing by it is exact, and leaves the value below 2.
inline double power_of_two_near(double value) {
  return std::ldexp(1.0, std::ilogb(std::max(value, std::numeric_limits<double>::min())));
}

}  // namespace roofbeam::mg
