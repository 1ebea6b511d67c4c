#pragma once

// The vector of floats, with the functions that vector.hpp has for doubles, so that one template serves both.

#include "common/simd/vector.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::simd::ROOFBEAM_TARGET {

template <class Real>
inline constexpr Index lanes_for = lanes * double_bytes / Index{sizeof(Real)};

using Singles [[gnu::vector_size(lanes * sizeof(double))]] = float;
/// As many floats as a `Vector` has doubles.
using Narrowed [[gnu::vector_size(lanes * sizeof(float))]] = float;

using EachSingleLane = std::make_integer_sequence<std::int32_t, 2 * lanes>;

struct [[gnu::packed, gnu::may_alias]] UnalignedSingles {
  Singles value;
};
struct [[gnu::packed, gnu::may_alias]] UnalignedNarrowed {
  Narrowed value;
};

ROOFBEAM_INLINE Singles splat(float value) { return value - Singles{}; }
ROOFBEAM_INLINE Singles load(const float* from) {
  return reinterpret_cast<const UnalignedSingles*>(from)->value;
}
// NOLINTNEXTLINE(readability-non-const-parameter): written through the cast
ROOFBEAM_INLINE void store(float* to, Singles value) {
  reinterpret_cast<UnalignedSingles*>(to)->value = value;
}

template <class Real>
using VectorFor = decltype(splat(Real{}));

template <class Real>
ROOFBEAM_INLINE VectorFor<Real> splat_as(double value) {
  return splat(static_cast<Real>(value));
}

ROOFBEAM_INLINE Singles load_once(const float* from) {
  Singles value = load(from);
#if defined(ROOFBEAM_FEATURES) && defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

ROOFBEAM_INLINE void prefetch(const float* address) { __builtin_prefetch(address, 0, 2); }

/// GCC would convert each half of the vector apart.
ROOFBEAM_INLINE Vector load_widened(const float* from) {
#if defined(ROOFBEAM_SVE)
  const svuint64_t spread = svld1uw_u64(svptrue_b64(), reinterpret_cast<const std::uint32_t*>(from));
  return svcvt_f64_x(svptrue_b64(), svreinterpret_f32(spread));
#else
  const Narrowed values = reinterpret_cast<const UnalignedNarrowed*>(from)->value;
#if defined(ROOFBEAM_TARGET_AVX512)
  return _mm512_maskz_cvtps_pd(0xff, values);
#elif defined(ROOFBEAM_TARGET_AVX2)
  return _mm256_cvtps_pd(values);
#else
  return __builtin_convertvector(values, Vector);
#endif
#endif
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through the cast
ROOFBEAM_INLINE void store_narrowed(float* to, Vector value) {
  reinterpret_cast<UnalignedNarrowed*>(to)->value = __builtin_convertvector(value, Narrowed);
}

/// Of floats or of doubles, in double precision.
template <class Values>
ROOFBEAM_INLINE double sum_of_lanes(Values values) {
  double sum = 0;
  for (std::size_t lane = 0; lane < sizeof values / sizeof values[0]; ++lane) sum += values[lane];
  return sum;
}

template <std::int32_t... Picks>
ROOFBEAM_INLINE Singles shuffle_singles(Singles a, Singles b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Picks...);
#else
  using Places [[gnu::vector_size(sizeof(Singles))]] = std::int32_t;
  return __builtin_shuffle(a, b, Places{Picks...});
#endif
}

template <std::int32_t... Lane>
ROOFBEAM_INLINE std::array<Singles, 2> deinterleave(Singles low, Singles high,
                                                    std::integer_sequence<std::int32_t, Lane...> /*lanes*/) {
  return {shuffle_singles<(2 * Lane)...>(low, high), shuffle_singles<(2 * Lane + 1)...>(low, high)};
}

template <std::int32_t... Lane>
ROOFBEAM_INLINE std::array<Singles, 2> interleave(Singles evens, Singles odds,
                                                  std::integer_sequence<std::int32_t, Lane...> /*lanes*/) {
  constexpr std::int32_t count = sizeof...(Lane);
  return {shuffle_singles<(Lane / 2 + Lane % 2 * count)...>(evens, odds),
          shuffle_singles<((count + Lane) / 2 + Lane % 2 * count)...>(evens, odds)};
}

ROOFBEAM_INLINE std::array<Singles, 2> deinterleave(Singles low, Singles high) {
  return deinterleave(low, high, EachSingleLane{});
}
ROOFBEAM_INLINE std::array<Singles, 2> interleave(Singles evens, Singles odds) {
  return interleave(evens, odds, EachSingleLane{});
}

}  // namespace roofbeam::simd::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
