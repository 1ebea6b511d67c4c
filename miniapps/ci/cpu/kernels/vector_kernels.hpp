#pragma once

// The search's passes over one chunk of some vectors. In an array that holds two vectors, each chunk has the
// entries of the first and then those of the second. So a chunk of any array holds the same states.

#include <span>

#include "common/parallel/box.hpp"
#include "common/simd/instruction_set.hpp"
#include "miniapps/ci/plan/stored_vector.hpp"

namespace roofbeam::ci::cpu {

struct VectorSums {
  std::span<const StoredVector> from;
  const double* weights;  ///< Those of each sum in turn.
  std::span<double* const> to;
};

/// One stream from memory at a time leaves most of the bandwidth unused.
inline constexpr Index vector_streams = 4;

struct VectorKernels {
  /// Adds the product of `x` with each of some to its sum.
  void (*add_dots)(std::span<double* const> some, const double* x, Range chunk, double* sums);
  /// Takes a multiple of each of some from `y`.
  void (*subtract)(std::span<double* const> some, const double* multiples, Range chunk, double* y);
  /// Returns the sum of the new squares.
  double (*advance)(const RecurrenceStep& step, Range chunk, double* y);
  /// `room` holds a chunk of each sum.
  void (*rotate)(const VectorSums& rotation, Range chunk, double* room);
};

VectorKernels vector_kernels(InstructionSet set);

}  // namespace roofbeam::ci::cpu
