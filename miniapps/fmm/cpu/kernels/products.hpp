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
  static_assert(rows_in_a_block % tile_rows == 0);

  /// What becomes of a product's rows.
  struct Plain {
    Real* const* to;
    bool add;

    Plain from(Index row) const { return {to + row, add}; }
    template <std::size_t Width>
    ROOFBEAM_INLINE void put(Index row, Index column, const std::array<Reals, Width>& sums) const {
      Real* at = to[row] + column;
      ROOFBEAM_UNROLL
      for (std::size_t s = 0; s < Width; ++s, at += lanes) store(at, add ? load(at) + sums[s] : sums[s]);
    }
  };
  struct Scaled {
    Real* const* to;
    const Real* const* factors;

    Scaled from(Index row) const { return {to + row, factors + row}; }
    template <std::size_t Width>
    ROOFBEAM_INLINE void put(Index row, Index column, const std::array<Reals, Width>& sums) const {
      Real* at = to[row] + column;
      const Real* by = factors[row] + column;
      ROOFBEAM_UNROLL
      for (std::size_t s = 0; s < Width; ++s, at += lanes, by += lanes)
        store(at, load(at) + sums[s] * load(by));
    }
  };

  template <Index Width, class Results>
  ROOFBEAM_INLINE static void multiply_tile(const Real* const* from, Index rows, const Real* strips,
                                            Index depth, const Results to, Index column) {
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
      to.put(r, column, sums[r]);
    }
  }

  /// The strips from `strip` on, in tiles of this width and then of narrower ones.
  template <Index Width, class Results>
  static void multiply_block(const Real* const* from, Index rows, const Strips<Real> matrix, Index strip,
                             const Results to) {
    for (; strip + Width <= matrix.count; strip += Width) {
      for (Index r = 0; r < rows; r += tile_rows) {
        multiply_tile<Width>(from + r, rows - r, matrix.values + strip * matrix.depth * lanes, matrix.depth,
                             to.from(r), strip * lanes);
      }
    }
    if constexpr (Width > 1) {
      if (strip < matrix.count) multiply_block<Width - 1>(from, rows, matrix, strip, to);
    }
  }

  template <class Results>
  static void multiply_into(const Real* const* from, Index rows, const Strips<Real>& matrix,
                            const Results to) {
    for (Index r = 0; r < rows; r += rows_in_a_block)
      multiply_block<tile_strips>(from + r, std::min(rows_in_a_block, rows - r), matrix, 0, to.from(r));
  }

  static void multiply(const Real* const* from, Index rows, const Strips<Real>& matrix, Real* const* to,
                       bool add) {
    multiply_into(from, rows, matrix, Plain{to, add});
  }

  static void add_scaled_product(const Real* const* from, Index rows, const Strips<Real>& matrix,
                                 const Real* const* factors, Real* const* to) {
    multiply_into(from, rows, matrix, Scaled{to, factors});
  }

  static void scale_rows(const Real* const* from, Index rows, Index length, const Real* const* factors,
                         Real* const* to) {
    for (Index r = 0; r < rows; ++r) {
      const Real* row = from[r];
      const Real* by = factors[r];
      Real* result = to[r];
      for (Index i = 0; i < length; i += lanes) store(result + i, load(row + i) * load(by + i));
    }
  }

  static ProductKernels<Real> kernels() { return {lanes, multiply, add_scaled_product, scale_rows}; }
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
