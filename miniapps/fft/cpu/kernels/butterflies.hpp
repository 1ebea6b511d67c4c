#pragma once

// Discrete Fourier transforms of a few complex numbers, in place and in registers.

#include <array>
#include <cstddef>
#include <numbers>

#include "common/simd/target.hpp"

namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

/// cos and sin of 2πk / Radix by their series, since the library's are not constexpr.
template <std::size_t Radix>
inline constexpr auto unit_roots = [] {
  std::array<std::array<double, 2>, Radix> roots{};
  for (std::size_t k = 0; k < Radix; ++k) {
    const long double turns = static_cast<long double>(k) / Radix - (2 * k > Radix ? 1 : 0);
    const long double angle = 2 * std::numbers::pi_v<long double> * turns;
    std::array<long double, 2> sums{};
    long double term = 1;
    for (int power = 0; power < 40; ++power) {
      sums[power % 2] += power % 4 < 2 ? term : -term;
      term *= angle / (power + 1);
    }
    roots[k] = {static_cast<double>(sums[0]), static_cast<double>(sums[1])};
  }
  return roots;
}();

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

template <class Real>
struct Complex {
  Real re;
  Real im;
};

template <class Real>
ROOFBEAM_INLINE Complex<Real> operator+(const Complex<Real>& a, const Complex<Real>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> operator-(const Complex<Real>& a, const Complex<Real>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> operator*(const Complex<Real>& a, double factor) {
  return {a.re * factor, a.im * factor};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> times(const Complex<Real>& a, double re, double im) {
  return {a.re * re - a.im * im, a.re * im + a.im * re};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> times_minus_i(const Complex<Real>& a) {
  return {a.im, -a.re};
}

template <class Real>
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, 2>& x) {
  x = {x[0] + x[1], x[0] - x[1]};
}

template <class Real>
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, 4>& x) {
  const auto even_sum = x[0] + x[2];
  const auto even_difference = x[0] - x[2];
  const auto odd_sum = x[1] + x[3];
  const auto odd_difference = times_minus_i(x[1] - x[3]);
  x = {even_sum + odd_sum, even_difference + odd_difference, even_sum - odd_sum,
       even_difference - odd_difference};
}

template <class Real>
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, 8>& x) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  std::array even{x[0], x[2], x[4], x[6]};
  std::array odd{x[1], x[3], x[5], x[7]};
  butterfly(even);
  butterfly(odd);
  odd[1] = (odd[1] + times_minus_i(odd[1])) * root_half;
  odd[2] = times_minus_i(odd[2]);
  odd[3] = (times_minus_i(odd[3]) - odd[3]) * root_half;
  ROOFBEAM_UNROLL
  for (std::size_t k = 0; k < 4; ++k) {
    x[k] = even[k] + odd[k];
    x[k + 4] = even[k] - odd[k];
  }
}

/// Outputs k and Radix - k share their cosine and sine sums, and nearly all is fused multiply-adds.
template <class Real, std::size_t Radix>
  requires(Radix % 2 == 1)
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, Radix>& x) {
  constexpr std::size_t half = Radix / 2;
  constexpr auto& roots = unit_roots<Radix>;
  const Complex<Real> first = x[0];
  std::array<Complex<Real>, half> sums{};
  std::array<Complex<Real>, half> differences{};
  ROOFBEAM_UNROLL
  for (std::size_t j = 1; j <= half; ++j) {
    sums[j - 1] = x[j] + x[Radix - j];
    differences[j - 1] = x[j] - x[Radix - j];
    x[0] = x[0] + sums[j - 1];
  }
  ROOFBEAM_UNROLL
  for (std::size_t k = 1; k <= half; ++k) {
    Complex<Real> cosines = first + sums[0] * roots[k][0];
    Complex<Real> sines = differences[0] * roots[k][1];
    ROOFBEAM_UNROLL
    for (std::size_t j = 2; j <= half; ++j) {
      cosines = cosines + sums[j - 1] * roots[j * k % Radix][0];
      sines = sines + differences[j - 1] * roots[j * k % Radix][1];
    }
    x[k] = cosines + times_minus_i(sines);
    x[Radix - k] = cosines - times_minus_i(sines);
  }
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
