#pragma once

// A dense part of a matrix times a panel, which all kernels of the blocked product come down to.

#include "common/simd/vector.hpp"
#include "miniapps/ci/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {

using namespace simd::ROOFBEAM_TARGET;

template <Index Width>
using Line = std::array<Vector, Width>;

/// As many as the registers hold sums for. AVX-512 has twice as many registers.
template <Index Width>
constexpr Index rows_at_once = Width == 1 || lanes == most_lanes ? 8 : 12 / Width;

inline constexpr std::array<double, 2> signs_by_bit{1, -1};

/// With all sums in registers. The matrix is read in place, an element at a time, so the pairs that Pauli
/// forbids on one side are simply left out of the lists.
template <Index Rows, Index Width, class Panel, class Sink>
ROOFBEAM_INLINE void multiply_rows(const Panel& panel, Index depth, const Sink& sink, Index first) {
  std::array<Line<Width>, Rows> sums{};
  std::array<const double*, Rows> matrix;
  ROOFBEAM_UNROLL
  for (Index row = 0; row < Rows; ++row) matrix[row] = opaque(sink.matrix_row(first + row));
  Index k = 0;
  do {
    const std::size_t column = panel.column(k);
    const Line<Width> line = panel.line(k);
    ROOFBEAM_UNROLL
    for (Index row = 0; row < Rows; ++row) {
      const Vector element = splat(matrix[row][column]);
      ROOFBEAM_UNROLL
      for (Index w = 0; w < Width; ++w) sums[row][w] += element * line[w];
    }
  } while (++k < depth);
  ROOFBEAM_UNROLL
  for (Index row = 0; row < Rows; ++row) sink.add(first + row, sums[row]);
}

/// The rows go in blocks of nearly equal size, since a small one would wait for each multiply-add. The depth
/// is at least one.
template <Index Width, Index Rows = rows_at_once<Width>, class Panel, class Sink>
ROOFBEAM_INLINE void multiply(const Panel& panel, Index depth, const Sink& sink, Index first, Index end) {
  constexpr Index too_many_for_smaller_blocks = (Rows - 1) * (Rows - 1);
  for (; end - first > too_many_for_smaller_blocks ||
         (end - first >= Rows && end - first > (Rows - 1) * ceil_div(end - first, Rows));
       first += Rows)
    multiply_rows<Rows, Width>(panel, depth, sink, first);
  if constexpr (Rows > 1) {
    if (first < end) multiply<Width, Rows - 1>(panel, depth, sink, first, end);
  }
}

/// Some lines of a strip, which are read in place.
template <Index Width>
struct LinkedPanel {
  const LineLink* links;
  const double* strip;

  ROOFBEAM_INLINE std::size_t column(Index k) const { return column_of(links[k]); }
  ROOFBEAM_INLINE Line<Width> line(Index k) const {
    static constexpr std::array<std::int64_t, 2> masks{0, INT64_MIN};
    const double* const from = strip + twice_line_of(links[k]) * (Width * lanes / 2);
    const Integers mask = masks[sign_bit_of(links[k])] + Integers{};
    Line<Width> values;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w)
      values[w] = reinterpret_cast<Vector>(reinterpret_cast<Integers>(load(from + w * lanes)) ^ mask);
    return values;
  }
};

template <Index Width>
struct LinkedSink {
  const LineLink* links;
  double* strip;
  const double* matrix;
  std::size_t stride;

  ROOFBEAM_INLINE const double* matrix_row(Index i) const { return matrix + column_of(links[i]) * stride; }
  ROOFBEAM_INLINE void add(Index i, const Line<Width>& sums) const {
    const LineLink link = *opaque(links + i);
    double* const to = strip + twice_line_of(link) * (Width * lanes / 2);
    const Vector sign = splat(signs_by_bit[sign_bit_of(link)]);
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) store(to + w * lanes, load(to + w * lanes) + sign * sums[w]);
  }
};

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
