#pragma once

// Vectors of floats as well as of doubles, and the few operations on them that the compiler does not supply.

#include <cmath>
#include <type_traits>

#include "common/simd/vector.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

inline constexpr Index vector_bytes = ROOFBEAM_LANES * sizeof(double);

template <class Value, Index Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = Value;
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Type value;
  };
};

template <class Value>
inline constexpr Index lanes_of = vector_bytes / sizeof(Value);
template <class Value, Index Lanes = lanes_of<Value>>
using Vector = typename VectorOf<Value, Lanes * sizeof(Value)>::Type;
using Doubles = Vector<double>;
using Floats = Vector<float>;
inline constexpr Index double_lanes = lanes_of<double>;

template <class Value, Index Lanes = lanes_of<Value>>
ROOFBEAM_INLINE Vector<Value, Lanes> load(const Value* from) {
  return reinterpret_cast<const typename VectorOf<Value, Lanes * sizeof(Value)>::Unaligned*>(from)->value;
}

template <class Value, class Values>
// NOLINTNEXTLINE(readability-non-const-parameter): written through the cast
ROOFBEAM_INLINE void store(Value* to, Values values) {
  reinterpret_cast<typename VectorOf<Value, sizeof(Values)>::Unaligned*>(to)->value = values;
}

template <class Value>
ROOFBEAM_INLINE Vector<Value> splat(Value value) {
  return value - Vector<Value>{};
}

/// Zero in the lanes from `count` on, whatever memory holds there.
ROOFBEAM_INLINE Doubles first_lanes(Doubles values, Index count) {
  static constexpr std::array<double, 8> numbers{0, 1, 2, 3, 4, 5, 6, 7};
  return load(numbers.data()) < static_cast<double>(count) ? values : Doubles{};
}

template <class Value, Index Lanes = lanes_of<Value>>
ROOFBEAM_INLINE Value sum_of_lanes(Vector<Value, Lanes> values) {
  if constexpr (Lanes == 2) {
    return values[0] + values[1];
  } else {
    const auto* each = reinterpret_cast<const Value*>(&values);
    return sum_of_lanes<Value, Lanes / 2>(load<Value, Lanes / 2>(each) +
                                          load<Value, Lanes / 2>(each + Lanes / 2));
  }
}

#if defined(ROOFBEAM_TARGET_AVX512)

// The forms with a mask keep GCC 12 from warning about its own headers.
ROOFBEAM_INLINE Floats estimate_rsqrt(Floats x) { return _mm512_maskz_rsqrt14_ps(0xffff, x); }
ROOFBEAM_INLINE Doubles estimate_rsqrt(Doubles x) { return _mm512_maskz_rsqrt14_pd(0xff, x); }
ROOFBEAM_INLINE Doubles square_root(Doubles x) { return _mm512_maskz_sqrt_pd(0xff, x); }
ROOFBEAM_INLINE unsigned lanes_below(Floats x, Floats limit) {
  return _mm512_cmp_ps_mask(x, limit, _CMP_LT_OQ);
}
ROOFBEAM_INLINE unsigned lanes_below(Doubles x, Doubles limit) {
  return _mm512_cmp_pd_mask(x, limit, _CMP_LT_OQ);
}

#elif defined(ROOFBEAM_TARGET_AVX2)

ROOFBEAM_INLINE Floats estimate_rsqrt(Floats x) { return _mm256_rsqrt_ps(x); }
/// Within the range of floats. With its exponent narrowed, a double's upper half is a float, which is
/// quicker than converting it.
ROOFBEAM_INLINE Doubles estimate_rsqrt(Doubles x) {
  const __m256i bias = _mm256_set1_epi64x(std::int64_t{1023 - 127} << 52);
  const __m256i narrowed = _mm256_slli_epi64(_mm256_sub_epi64(_mm256_castpd_si256(x), bias), 3);
  const __m256i root = _mm256_castps_si256(_mm256_rsqrt_ps(_mm256_castsi256_ps(narrowed)));
  return _mm256_castsi256_pd(_mm256_add_epi64(_mm256_srli_epi64(root, 3), bias));
}
ROOFBEAM_INLINE Doubles square_root(Doubles x) { return _mm256_sqrt_pd(x); }
// Compared as integers, which leaves the multipliers free. Neither side is negative.
ROOFBEAM_INLINE unsigned lanes_below(Floats x, Floats limit) {
  return _mm256_movemask_ps(
      _mm256_castsi256_ps(_mm256_sub_epi32(_mm256_castps_si256(x), _mm256_castps_si256(limit))));
}
ROOFBEAM_INLINE unsigned lanes_below(Doubles x, Doubles limit) {
  return _mm256_movemask_pd(
      _mm256_castsi256_pd(_mm256_sub_epi64(_mm256_castpd_si256(x), _mm256_castpd_si256(limit))));
}

#elif defined(ROOFBEAM_SVE)

// Arm's estimate has 8 bits, and its step of Newton's method doubles them.
ROOFBEAM_INLINE Floats estimate_rsqrt(Floats x) {
  const Floats rough = svrsqrte_f32(x);
  return rough * Floats(svrsqrts_f32(x * rough, rough));
}
ROOFBEAM_INLINE Doubles estimate_rsqrt(Doubles x) {
  const Doubles rough = svrsqrte_f64(x);
  return rough * Doubles(svrsqrts_f64(x * rough, rough));
}
ROOFBEAM_INLINE Doubles square_root(Doubles x) { return svsqrt_f64_x(svptrue_b64(), x); }
ROOFBEAM_INLINE unsigned lanes_below(Floats x, Floats limit) {
  const svbool_t below = svcmplt_f32(svptrue_b32(), x, limit);
  if (!svptest_any(svptrue_b32(), below)) [[likely]]
    return 0;
  return svorv(below, svlsl_x(below, svdup_u32(1), svindex_u32(0, 1)));
}
ROOFBEAM_INLINE unsigned lanes_below(Doubles x, Doubles limit) {
  const svbool_t below = svcmplt_f64(svptrue_b64(), x, limit);
  if (!svptest_any(svptrue_b64(), below)) [[likely]]
    return 0;
  return static_cast<unsigned>(svorv(below, svlsl_x(below, svdup_u64(1), svindex_u64(0, 1))));
}

#elif defined(ROOFBEAM_NEON)

// As for SVE.
ROOFBEAM_INLINE Floats estimate_rsqrt(Floats x) {
  const Floats rough = vrsqrteq_f32(x);
  return rough * vrsqrtsq_f32(x * rough, rough);
}
ROOFBEAM_INLINE Doubles estimate_rsqrt(Doubles x) {
  const Doubles rough = vrsqrteq_f64(x);
  return rough * vrsqrtsq_f64(x * rough, rough);
}
ROOFBEAM_INLINE Doubles square_root(Doubles x) { return vsqrtq_f64(x); }
ROOFBEAM_INLINE unsigned lanes_below(Floats x, Floats limit) {
  return vaddvq_u32(vcltq_f32(x, limit) & uint32x4_t{1, 2, 4, 8});
}
ROOFBEAM_INLINE unsigned lanes_below(Doubles x, Doubles limit) {
  return static_cast<unsigned>(vaddvq_u64(vcltq_f64(x, limit) & uint64x2_t{1, 2}));
}

#else

template <class Values>
ROOFBEAM_INLINE Values square_root(Values x) {
  ROOFBEAM_UNROLL
  for (std::size_t lane = 0; lane < sizeof(x) / sizeof(x[0]); ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}

template <class Values>
ROOFBEAM_INLINE Values estimate_rsqrt(Values x) {
  return 1 / square_root(x);
}

template <class Values>
ROOFBEAM_INLINE unsigned lanes_below(Values x, Values limit) {
  unsigned bits = 0;
  ROOFBEAM_UNROLL
  for (std::size_t lane = 0; lane < sizeof(x) / sizeof(x[0]); ++lane)
    bits |= (x[lane] < limit[lane] ? 1U : 0U) << lane;
  return bits;
}

#endif

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
