#pragma once

// Rows times a matrix. The rows are read and written where they lie, one value at a time against a vector
// of the matrix, so a batch of boxes needs no gathering and no transposing.

#include <algorithm>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/kernels/lanes.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

template <class Real>
struct Products {
  using Reals = Vector<Real>;
  static constexpr Index lanes = lanes_of<Real>;
  /// The sums of a tile fill three quarters of the registers.
  static constexpr Index tile_rows = 6;
  static constexpr Index tile_strips = double_lanes == 8 ? 4 : 2;
  /// These stay in the first-level cache while the matrix passes.
  static constexpr Index block_rows = 4 * tile_rows;

  template <Index Width>
  ROOFBEAM_INLINE static void multiply_tile(const Real* const* from, Index rows, const Real* strips,
                                            Index depth, Real* const* to, Index column, bool add) {
    std::array<const Real*, tile_rows> row{};
    ROOFBEAM_UNROLL
    for (Index r = 0; r < tile_rows; ++r) row[r] = from[r < rows ? r : 0];
    std::array<std::array<Reals, Width>, tile_rows> sums{};
    // Backwards, since later terms are smaller. In floats, that leaves a fraction of the rounding.
    for (Index i = depth - 1; i >= 0; --i) {
      std::array<Reals, Width> entries{};
      ROOFBEAM_UNROLL
      for (Index s = 0; s < Width; ++s) entries[s] = load(strips + (s * depth + i) * lanes);
      ROOFBEAM_UNROLL
      for (Index r = 0; r < tile_rows; ++r) {
        ROOFBEAM_UNROLL
        for (Index s = 0; s < Width; ++s) sums[r][s] += row[r][i] * entries[s];
      }
    }
    ROOFBEAM_UNROLL
    for (Index r = 0; r < tile_rows; ++r) {
      if (r >= rows) break;
      Real* result = to[r] + column;
      ROOFBEAM_UNROLL
      for (Index s = 0; s < Width; ++s)
        store(result + s * lanes, add ? load(result + s * lanes) + sums[r][s] : sums[r][s]);
    }
  }

  /// The strips from `strip` on, in tiles of this width and then of narrower ones.
  template <Index Width>
  static void multiply_block(const Real* const* from, Index rows, const Strips<Real> matrix, Index strip,
                             Real* const* to, bool add) {
    for (; strip + Width <= matrix.count; strip += Width) {
      for (Index r = 0; r < rows; r += tile_rows) {
        multiply_tile<Width>(from + r, rows - r, matrix.values + strip * matrix.depth * lanes, matrix.depth,
                             to + r, strip * lanes, add);
      }
    }
    if constexpr (Width > 1) {
      if (strip < matrix.count) multiply_block<Width - 1>(from, rows, matrix, strip, to, add);
    }
  }

  static void multiply(const Real* const* from, Index rows, const Strips<Real>& matrix, Real* const* to,
                       bool add) {
    for (Index r = 0; r < rows; r += block_rows)
      multiply_block<tile_strips>(from + r, std::min(block_rows, rows - r), matrix, 0, to + r, add);
  }

  template <bool ByRow>
  static void scale(const Strips<Real>& given, const Real* factors, Real* to) {
    const Strips<Real> matrix = given;
    const Real* from = matrix.values;
    for (Index strip = 0; strip < matrix.count; ++strip) {
      const Reals of_columns = ByRow ? Reals{} : load(factors + strip * lanes);
      for (Index i = 0; i < matrix.depth; ++i, from += lanes, to += lanes)
        store(to, load(from) * (ByRow ? splat(factors[i]) : of_columns));
    }
  }

  static ProductKernels<Real> kernels() { return {lanes, multiply, scale<true>, scale<false>}; }
};

inline void multiply_spectra(const double* const* from, Index rows, const double* factor, double* const* to,
                             Index offset) {
  constexpr Index vectors = spectrum_block / double_lanes;
  std::array<Doubles, 2 * vectors> by{};
  ROOFBEAM_UNROLL
  for (Index v = 0; v < 2 * vectors; ++v) by[v] = load(factor + offset + v * double_lanes);
  for (Index row = 0; row < rows; ++row) {
    const double* source = from[row] + offset;
    double* target = to[row] + offset;
    ROOFBEAM_UNROLL
    for (Index v = 0; v < vectors; ++v, source += double_lanes, target += double_lanes) {
      const Doubles real = load(source);
      const Doubles imaginary = load(source + spectrum_block);
      store(target, load(target) + real * by[v] - imaginary * by[vectors + v]);
      store(target + spectrum_block,
            load(target + spectrum_block) + real * by[vectors + v] + imaginary * by[v]);
    }
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
