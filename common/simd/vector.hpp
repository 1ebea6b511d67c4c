#pragma once

// The vector of doubles of the instruction set being compiled. The compiler supplies its arithmetic.

#include <array>
#include <cstdint>
#include <utility>

#include "common/base/index.hpp"
#include "common/simd/target.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(ROOFBEAM_SVE)
#include <arm_sve.h>
#elif defined(ROOFBEAM_NEON)
#include <arm_neon.h>
#endif

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::simd::ROOFBEAM_TARGET {

inline constexpr Index lanes = ROOFBEAM_LANES;

using Vector [[gnu::vector_size(lanes * sizeof(double))]] = double;
using Integers [[gnu::vector_size(lanes * sizeof(double))]] = std::int64_t;

using EachLane = std::make_integer_sequence<std::int64_t, lanes>;

struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Vector value;
};

ROOFBEAM_INLINE Vector splat(double value) { return value - Vector{}; }
ROOFBEAM_INLINE Vector load(const double* from) { return reinterpret_cast<const Unaligned*>(from)->value; }
// NOLINTNEXTLINE(readability-non-const-parameter): written through the cast
ROOFBEAM_INLINE void store(double* to, Vector value) { reinterpret_cast<Unaligned*>(to)->value = value; }

/// For a value that is used twice. GCC would read it from memory both times, and run out of load ports.
ROOFBEAM_INLINE Vector load_once(const double* from) {
  Vector value = load(from);
#if defined(ROOFBEAM_FEATURES) && defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

/// Hides where a pointer came from. GCC would otherwise keep each offset from it in a register of its own.
template <class Value>
ROOFBEAM_INLINE Value* opaque(Value* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

/// Stores past the caches, which saves reading the line first. `to` is aligned to a vector, the caller
/// fills whole cache lines, and calls `finish_streaming` before another thread reads them.
ROOFBEAM_INLINE void stream(double* to, Vector value) {
#if defined(ROOFBEAM_TARGET_AVX512)
  _mm512_stream_pd(to, value);
#elif defined(ROOFBEAM_TARGET_AVX2)
  _mm256_stream_pd(to, value);
#elif defined(__x86_64__)
  // Eight emulated lanes go in pairs, and so fault on a misaligned address as the real ones would.
  for (int i = 0; i < lanes; i += 2) _mm_stream_pd(to + i, _mm_set_pd(value[i + 1], value[i]));
#else
  store(to, value);
#endif
}

ROOFBEAM_INLINE void finish_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

ROOFBEAM_INLINE bool starts_cache_line(const double* address) {
  return reinterpret_cast<std::uintptr_t>(address) % (cache_line_doubles * sizeof(double)) == 0;
}

/// Into the second-level cache, leaving the first to the data in use.
ROOFBEAM_INLINE void prefetch(const double* address) { __builtin_prefetch(address, 0, 2); }

/// Picks from the lanes of `a` followed by those of `b`.
template <std::int64_t... Picks>
ROOFBEAM_INLINE Vector shuffle(Vector a, Vector b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Picks...);
#else
  return __builtin_shuffle(a, b, Integers{Picks...});
#endif
}

template <std::int64_t... Lane>
ROOFBEAM_INLINE std::array<Vector, 2> deinterleave(Vector low, Vector high,
                                                   std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return {shuffle<(2 * Lane)...>(low, high), shuffle<(2 * Lane + 1)...>(low, high)};
}

template <std::int64_t... Lane>
ROOFBEAM_INLINE std::array<Vector, 2> interleave(Vector evens, Vector odds,
                                                 std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return {shuffle<(Lane / 2 + Lane % 2 * lanes)...>(evens, odds),
          shuffle<((lanes + Lane) / 2 + Lane % 2 * lanes)...>(evens, odds)};
}

/// The even and the odd lanes of two vectors in a row.
ROOFBEAM_INLINE std::array<Vector, 2> deinterleave(Vector low, Vector high) {
  return deinterleave(low, high, EachLane{});
}
/// The reverse.
ROOFBEAM_INLINE std::array<Vector, 2> interleave(Vector evens, Vector odds) {
  return interleave(evens, odds, EachLane{});
}

/// Swaps the odd groups of `Group` lanes in `a` with the even groups in `b`.
template <Index Group, std::int64_t... Lane>
ROOFBEAM_INLINE void swap_groups(Vector& a, Vector& b,
                                 std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  const Vector even = shuffle<((Lane & Group) != 0 ? lanes + Lane - Group : Lane)...>(a, b);
  b = shuffle<((Lane & Group) != 0 ? lanes + Lane : Lane + Group)...>(a, b);
  a = even;
}

/// Transposes a square of vectors in registers.
template <Index Group = 1>
ROOFBEAM_INLINE void transpose(std::array<Vector, lanes>& square) {
  if constexpr (Group < lanes) {
    ROOFBEAM_UNROLL
    for (Index row = 0; row < lanes; ++row) {
      if ((row & Group) != 0) continue;
      swap_groups<Group>(square[row], square[row + Group], EachLane{});
    }
    transpose<2 * Group>(square);
  }
}

}  // namespace roofbeam::simd::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
