#pragma once

// The matrix product that a back end lends for building the operators.

#include "common/base/index.hpp"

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

template <class Real>
struct ProductKernels {
  Index lanes;
  /// to[i] = from[i] * matrix, or += if `add`. It writes whole strips. No two rows of `to` are the same.
  void (*multiply)(const Real* const* from, Index rows, const Strips<Real>& matrix, Real* const* to,
                   bool add);
  /// Copies the matrix with a factor on each row, or on each column.
  void (*scale_rows)(const Strips<Real>& matrix, const Real* factors, Real* to);
  void (*scale_columns)(const Strips<Real>& matrix, const Real* factors, Real* to);
};

using Products = ProductKernels<double>;

}  // namespace roofbeam::fmm
