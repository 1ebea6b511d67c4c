#pragma once

#include <cmath>
#include <vector>

#include "miniapps/fmm/problem/built_in.hpp"

namespace roofbeam::fmm {

/// Rows of x, y, z and q in a few clusters of very different sizes, some flat, thin, repeated or on a grid.
inline std::vector<double> awkward_points(std::uint64_t seed, Index count) {
  std::vector<double> rows = built_in_particles(
      Distribution::cube, 1,
      {static_cast<Index>(seed % 1000) * count, static_cast<Index>(seed % 1000 + 1) * count});
  const std::uint64_t clusters = 1 + seed % 5;
  for (Index i = 0; i < count; ++i) {
    const auto draw = [&](int which) { return uniform_at(seed * 1000 + i % clusters * 10 + which); };
    const double size = std::pow(10.0, -6 * draw(0) * draw(0));
    for (int axis = 0; axis < 3; ++axis) {
      double& x = rows[4 * i + axis];
      if (draw(1) < 0.2) x = std::floor(4 * x) / 4;
      x = std::round(8 * draw(2 + axis)) / 8 +
          (draw(5 + axis) < 0.25 || draw(8) < 0.15 ? 0 : size * (x - 0.5));
    }
  }
  return rows;
}

}  // namespace roofbeam::fmm
