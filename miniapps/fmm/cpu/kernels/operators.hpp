#pragma once

// The loops that computing the operators needs beside matrix products.

#include "miniapps/fmm/cpu/kernels/pairs.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

inline void reflect_rows(const double* normal, Index length, double* rows, Index count, Index stride) {
  static_assert(widest_vector % (2 * double_lanes) == 0);
  for (double* row = rows; row != rows + count * stride; row += stride) {
    std::array<Doubles, 2> sums{};
    for (Index i = 0; i < length; i += 2 * double_lanes) {
      sums[0] += load(row + i) * load(normal + i);
      sums[1] += load(row + i + double_lanes) * load(normal + i + double_lanes);
    }
    const double along = sum_of_lanes<double>(sums[0] + sums[1]);
    for (Index i = 0; i < length; i += double_lanes) store(row + i, load(row + i) - along * load(normal + i));
  }
}

/// For each reflection of the targets, as bits like those of the result.
ROOFBEAM_INLINE std::array<Doubles, 8> inverses_by_parity(const Position& source,
                                                          const std::array<Doubles, 3>& targets) {
  std::array<std::array<Doubles, 2>, 3> squares{};
  ROOFBEAM_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const std::array apart{source[axis] - targets[axis], source[axis] + targets[axis]};
    squares[axis] = {apart[0] * apart[0], apart[1] * apart[1]};
  }
  std::array<Doubles, 8> values{};
  ROOFBEAM_UNROLL
  for (int image = 0; image < 8; ++image) {
    const Doubles square = squares[0][image & 1] + squares[1][image >> 1 & 1] + squares[2][image >> 2];
    values[image] = Pairs<Arithmetic::full_double>::refine(square, estimate_rsqrt(square));
  }
  split_by_parity(values);
  return values;
}

inline void green_by_parity(const std::array<Position, 8>& sources,
                            const std::array<const double*, 3>& targets, Index count, double* const* to) {
  for (Index first = 0; first < count; first += double_lanes) {
    const std::array at{load(targets[0] + first), load(targets[1] + first), load(targets[2] + first)};
    std::array<std::array<Doubles, 8>, 8> of_sources;
    for (int image = 0; image < 8; ++image) of_sources[image] = inverses_by_parity(sources[image], at);
    for (int of_target = 0; of_target < 8; ++of_target) {
      std::array<Doubles, 8> values{};
      ROOFBEAM_UNROLL
      for (int image = 0; image < 8; ++image) values[image] = of_sources[image][of_target];
      split_by_parity(values);
      ROOFBEAM_UNROLL
      for (int of_source = 0; of_source < 8; ++of_source) {
        if (double* row = to[8 * of_source + of_target]; row != nullptr)
          store(row + first, values[of_source]);
      }
    }
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
