#pragma once

// Arithmetic on runs of values that are all treated alike.

#include "common/simd/vector.hpp"
#include "miniapps/combi/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::combi::cpu::ROOFBEAM_TARGET {

using simd::ROOFBEAM_TARGET::lanes;
using simd::ROOFBEAM_TARGET::prefetch;

/// Short runs take narrower vectors than the instruction set has.
template <Index Width>
struct NarrowVector {
  using Values [[gnu::vector_size(Width * sizeof(double))]] = double;
};

template <>
struct NarrowVector<1> {
  using Values = double;
};

template <Index Width>
ROOFBEAM_INLINE auto load_narrow(const double* from) {
  typename NarrowVector<Width>::Values values;
  __builtin_memcpy(&values, from, sizeof(values));
  return values;
}

template <class Values>
ROOFBEAM_INLINE void store_narrow(double* to, Values values) {
  __builtin_memcpy(to, &values, sizeof(values));
}

/// scale * (at + parents * (left + right)).
struct RunTerms {
  double scale = 1;
  const double* at = nullptr;
  double parents = 0;
  const double* left = nullptr;
  const double* right = nullptr;
};

template <Index Width, bool Keeps, bool HasParents>
ROOFBEAM_INLINE auto mixed(const double* to, const RunTerms& terms, Index i) {
  auto value = load_narrow<Width>(terms.at + i);
  if constexpr (HasParents)
    value += terms.parents * (load_narrow<Width>(terms.left + i) + load_narrow<Width>(terms.right + i));
  if constexpr (Keeps) return load_narrow<Width>(to + i) + terms.scale * value;
  return terms.scale * value;
}

/// Sets at least `Width` values to the terms or, with `Keeps`, adds those. It fetches as many `ahead`.
template <Index Width, bool Keeps, bool HasParents, bool Fetches = true>
ROOFBEAM_INLINE void mix(double* to, const RunTerms& terms, Index count, const double* ahead) {
  // The last vector may overlap the one before it, so it is computed before that is stored.
  const auto last = mixed<Width, Keeps, HasParents>(to, terms, count - Width);
  for (Index i = 0; i < count - Width; i += Width) {
    if constexpr (Fetches) prefetch(ahead + i);
    store_narrow(to + i, mixed<Width, Keeps, HasParents>(to, terms, i));
  }
  if constexpr (Fetches) prefetch(ahead + count - Width);
  store_narrow(to + count - Width, last);
}

/// The same for any count but zero.
template <bool Keeps, bool HasParents, bool Fetches = true, Index Width = lanes>
ROOFBEAM_INLINE void mix_any(double* to, const RunTerms& terms, Index count, const double* ahead) {
  if constexpr (Width == 1) {
    mix<1, Keeps, HasParents, Fetches>(to, terms, 1, ahead);
  } else if (count >= Width) {
    mix<Width, Keeps, HasParents, Fetches>(to, terms, count, ahead);
  } else {
    mix_any<Keeps, HasParents, Fetches, Width / 2>(to, terms, count, ahead);
  }
}

/// A point of an axis along which runs follow each other, plus a factor times its parents.
ROOFBEAM_INLINE RunTerms with_parents(const double* runs, const Visit& point, Index run, double factor) {
  return {1, runs + point.at * run, factor, runs + point.left * run, runs + point.right * run};
}

ROOFBEAM_INLINE void add_parents(double* runs, const Visit& point, Index run, double factor) {
  mix_any<false, true, false>(runs + point.at * run, with_parents(runs, point, run, factor), run, nullptr);
}

/// Zero times a value is zero if that is finite.
ROOFBEAM_INLINE bool are_finite(const double* values, Index count) {
  double zero = 0;
  Index i = 0;
  if (count >= lanes) {
    auto zeros = 0.0 * load_narrow<lanes>(values + count - lanes);
    for (; i + 2 * lanes <= count; i += 2 * lanes)
      zeros += 0.0 * load_narrow<lanes>(values + i) + 0.0 * load_narrow<lanes>(values + i + lanes);
    if (i + lanes <= count) zeros += 0.0 * load_narrow<lanes>(values + i);
    for (Index lane = 0; lane < lanes; ++lane) zero += zeros[lane];
    return zero == 0;
  }
  for (; i < count; ++i) zero += 0 * values[i];
  return zero == 0;
}

}  // namespace roofbeam::combi::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
