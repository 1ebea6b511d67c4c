// Compiled once for each instruction set.

#include "miniapps/probe/kernels.hpp"

#include "common/simd/vector.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::probe::ROOFBEAM_TARGET {
namespace {

using namespace simd::ROOFBEAM_TARGET;

constexpr Index unrolled = 8 * lanes;

/// Keeps the compiler from merging one round's sweep with the next.
ROOFBEAM_INLINE void end_round() { asm volatile("" ::: "memory"); }

Work multiply_add(std::span<double> values, Index rounds) {
  // Enough independent chains to cover the latency of every unit, and few enough for the registers.
#ifdef __aarch64__
  constexpr Index chains = 24;
#else
  constexpr Index chains = 12;
#endif
  std::array<Vector, chains> sums{};
  ROOFBEAM_PRAGMA(GCC unroll 24)
  for (Index i = 0; i < chains; ++i) sums[i] = load(&values[i * lanes]);
  for (Index round = 0; round < rounds; ++round) {
    // NEON can only add into its result, so with a constant addend it would copy that first.
    ROOFBEAM_PRAGMA(GCC unroll 24)
    for (Index i = 0; i < chains; ++i) sums[i] += sums[i] * growth_in_a_round;
  }
  ROOFBEAM_PRAGMA(GCC unroll 24)
  for (Index i = 0; i < chains; ++i) store(&values[i * lanes], sums[i]);
  return {.flops = 2 * chains * lanes * rounds};
}

Work update(std::span<double> values, Index rounds) {
  for (Index round = 0; round < rounds; ++round, end_round()) {
    for (double* at = values.data(); at != values.data() + values.size(); at += unrolled) {
      ROOFBEAM_UNROLL
      for (Index i = 0; i < unrolled; i += lanes) store(at + i, load(at + i) + 1);
    }
  }
  return rounds * std::ssize(values) * Work{.flops = 1, .bytes = 2 * double_bytes};
}

Work accumulate(std::span<double> values, Index rounds) {
  const Index half = std::ssize(values) / 2;
  for (Index round = 0; round < rounds; ++round, end_round()) {
    for (double* at = values.data(); at != values.data() + half; at += unrolled) {
      ROOFBEAM_UNROLL
      for (Index i = 0; i < unrolled; i += lanes) store(at + i, load(at + i) + load(at + half + i));
    }
  }
  return rounds * half * Work{.flops = 1, .bytes = 3 * double_bytes};
}

}  // namespace

Kernels kernels() { return {multiply_add, update, accumulate}; }

}  // namespace roofbeam::probe::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
