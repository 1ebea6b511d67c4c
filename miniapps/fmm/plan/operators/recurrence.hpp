#pragma once

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// Where an expansion holds the harmonic with cos mφ. That with sin mφ follows it, unless m is zero.
constexpr Index cosine_index(Index n, Index m) { return n * n + (m == 0 ? 0 : 2 * m - 1); }

/// One step of the recurrence for solid harmonics; see harmonics.hpp.
struct HarmonicStep {
  double previous = 0;
  double along_z = 0;
  double across_z = 0;
};

struct Recurrence {
  int degree = 0;
  const HarmonicStep* steps = nullptr;  ///< For m from 0 to the degree, for n from m to the degree.
};

}  // namespace roofbeam::fmm
