#pragma once

// The arithmetic in each lane of the kernels' steps. A fused multiply-add counts as two, a division as one,
// and a change of sign as none. A test holds the butterflies to it with numbers that count.

#include "common/base/index.hpp"

namespace roofbeam::fft::cpu::flops {

inline constexpr Index complex_product = 6;
inline constexpr Index separate = 4;
inline constexpr Index rotate = 12;
inline constexpr Index divide = 2;  ///< With the sum of the eigenvalues.
inline constexpr Index reciprocals = 6;
inline constexpr Index scale_pair = 4;

constexpr Index butterfly(int radix) {
  if (radix == 2) return 4;
  if (radix == 4) return 16;
  if (radix == 6) return 44;
  if (radix == 8) return 56;
  const Index half = radix / 2;
  return 6 * half + half * (8 * half + 2);
}

/// Dividing the outputs of a butterfly of twins. Two of them share one reciprocal.
constexpr Index divide_twins(Index radix) {
  return radix / 2 * (reciprocals + scale_pair) + radix % 2 * (divide + scale_pair / 2);
}

}  // namespace roofbeam::fft::cpu::flops
