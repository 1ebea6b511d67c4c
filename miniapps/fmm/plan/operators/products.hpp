#pragma once

// The loops that a back end lends for building the operators.

#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

/// The most values in a vector. Arrays of points have this many to spare.
inline constexpr Index widest_vector = 16;

/// A matrix in strips of one vector's width, each of which holds its part of every row in turn.
template <class Real>
struct Strips {
  const Real* values = nullptr;
  Index depth = 0;
  Index count = 0;
};

/// So many rows stay in the first-level cache while a matrix passes.
inline constexpr Index rows_in_a_block = 24;

template <class Real>
struct ProductKernels {
  Index lanes;
  /// to[i] = from[i] * matrix, or += if `add`. It writes whole strips. No two rows of `to` are the same.
  void (*multiply)(const Real* const* from, Index rows, const Strips<Real>& matrix, Real* const* to,
                   bool add);
  /// to[i] += (from[i] * matrix) times factors[i], column by column. Rows of `to` may be the same.
  void (*add_scaled_product)(const Real* const* from, Index rows, const Strips<Real>& matrix,
                             const Real* const* factors, Real* const* to);
  /// to[i] = from[i] times factors[i], in whole vectors.
  void (*scale_rows)(const Real* const* from, Index rows, Index length, const Real* const* factors,
                     Real* const* to);
};

struct Products : ProductKernels<double> {
  /// Takes (row · normal) normal off each row. The length is a multiple of the widest vector.
  void (*reflect_rows)(const double* normal, Index length, double* rows, Index count, Index stride);
  /// 1/r from a source's eight images to those of the targets, as `SurfaceFit::KernelRows` has it. It reads
  /// and writes whole vectors.
  void (*green_by_parity)(const std::array<Position, 8>& sources, const std::array<const double*, 3>& targets,
                          Index count, double* const* to);
};

/// From values under each reflection to their sums with the signs of each parity.
template <class Value>
[[gnu::always_inline]] inline void split_by_parity(std::array<Value, 8>& values) {
#ifndef __CUDACC__
#pragma GCC unroll 24
#endif
  for (int step = 0; step < 24; ++step) {
    const int axis = 1 << step / 8;
    const int plain = step % 8;
    if ((plain & axis) != 0) continue;
    const Value mirrored = values[plain + axis];
    values[plain + axis] = values[plain] - mirrored;
    values[plain] += mirrored;
  }
}

}  // namespace roofbeam::fmm
