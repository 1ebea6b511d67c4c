#pragma once

// The arithmetic in each lane of the kernels' steps. A fused multiply-add counts as two, a division as one,
// and a change of sign as none. A test holds the butterflies to it with numbers that count.

#include <cmath>

#include "common/base/index.hpp"

namespace roofbeam::fft::flops {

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

// For one real line, whose modes are so many single ones and pairs. Two lines share the arithmetic.

constexpr Index separating_line(Index singles, Index pairs, bool is_periodic) {
  return singles + pairs * (separate + (is_periodic ? 0 : rotate)) / 2;
}

constexpr Index dividing_line(Index singles, Index pairs, bool is_periodic) {
  return singles * divide + pairs * ((is_periodic ? 1 : 2) * reciprocals + scale_pair) / 2;
}

/// Of a library's transform of a real line. FFTW's own count depends on its plan and takes a vector operation
/// for one, and cuFFT has none.
inline Index customary_line(Index cells) { return std::llround(2.5 * real(cells) * std::log2(cells)); }

}  // namespace roofbeam::fft::flops
