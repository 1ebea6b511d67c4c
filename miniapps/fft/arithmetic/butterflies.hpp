#pragma once

// Discrete Fourier transforms of a few complex numbers, in place and in registers.

#include <array>
#include <cstddef>
#include <numbers>

#include "common/simd/target.hpp"

namespace roofbeam::fft::ROOFBEAM_TARGET {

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

}  // namespace roofbeam::fft::ROOFBEAM_TARGET

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::ROOFBEAM_TARGET {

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

template <class Real, class Factor>
ROOFBEAM_INLINE Complex<Real> operator*(const Complex<Real>& a, Factor factor) {
  return {a.re * factor, a.im * factor};
}

template <class Real, class Factor>
ROOFBEAM_INLINE Complex<Real> times(const Complex<Real>& a, Factor re, Factor im) {
  return {a.re * re - a.im * im, a.re * im + a.im * re};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> times_minus_i(const Complex<Real>& a) {
  return {a.im, -a.re};
}

template <class Real>
ROOFBEAM_INLINE Complex<Real> exchanged(const Complex<Real>& a) {
  return {a.im, a.re};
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

/// Takes each input from `in(r)` as late as it can, and gives each output to `out(k, value)` at once. All of
/// them would not fit in sixteen registers.
template <class In, class Out>
ROOFBEAM_INLINE void butterfly_of_eight(const In& in, const Out& out) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  const auto split = [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA {
    const auto low = in(r);
    const auto high = in(r + 4);
    return std::array{low + high, low - high};
  };
  const auto quarter = [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA {
    const auto [sum, difference] = split(r);
    const auto [other_sum, other_difference] = split(r + 2);
    const auto turned = times_minus_i(other_difference);
    return std::array{sum + other_sum, difference + turned, sum - other_sum, difference - turned};
  };
  const auto odd = quarter(1);
  const auto first = (odd[1] + times_minus_i(odd[1])) * root_half;
  const auto third = (times_minus_i(odd[3]) - odd[3]) * root_half;
  const auto even = quarter(0);
  const auto finish = [&](std::size_t k, const auto& turned) ROOFBEAM_INLINE_LAMBDA {
    out(k, even[k] + turned);
    out(k + 4, even[k] - turned);
  };
  finish(0, odd[0]);
  finish(2, times_minus_i(odd[2]));
  finish(1, first);
  finish(3, third);
}

/// Outputs k and Radix - k share their cosine and sine sums, and nearly all is fused multiply-adds.
template <class Real, std::size_t Radix>
  requires(Radix % 2 == 1)
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, Radix>& x) {
  constexpr std::size_t half = Radix / 2;
  constexpr auto roots = unit_roots<Radix>;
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

/// 2 and 3 have no common factor, so no twiddle factors stand between them.
template <class Real>
ROOFBEAM_INLINE void butterfly(std::array<Complex<Real>, 6>& x) {
  std::array sums{x[0] + x[3], x[2] + x[5], x[4] + x[1]};
  std::array differences{x[0] - x[3], x[2] - x[5], x[4] - x[1]};
  butterfly(sums);
  butterfly(differences);
  x = {sums[0], differences[1], sums[2], differences[0], sums[1], differences[2]};
}

/// Reads all inputs, `in(r)`, before it gives the first output to `out(k, value)`. Output k comes before
/// k + Radix / 2.
template <std::size_t Radix, class In, class Out>
ROOFBEAM_INLINE void butterfly_between(const In& in, const Out& out) {
  if constexpr (Radix == 8) {
    butterfly_of_eight(in, out);
  } else {
    std::array<decltype(in(0)), Radix> x{};
    ROOFBEAM_UNROLL
    for (std::size_t r = 0; r < Radix; ++r) x[r] = in(r);
    butterfly(x);
    ROOFBEAM_UNROLL
    for (std::size_t k = 0; k < Radix; ++k) out(k, x[k]);
  }
}

}  // namespace roofbeam::fft::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
