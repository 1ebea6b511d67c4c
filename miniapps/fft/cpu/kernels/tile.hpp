#pragma once

// A tile is rows of `width` values, one from each line. The FFT sees a row as one complex vector.

#include "common/simd/vector.hpp"
#include "miniapps/fft/cpu/kernels/butterflies.hpp"
#include "miniapps/fft/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

using namespace simd::ROOFBEAM_TARGET;

inline constexpr Index width = 2 * lanes;
static_assert(widest_tile % width == 0 && strip_width % lanes == 0);

using TileRow = Complex<Vector>;

ROOFBEAM_INLINE TileRow load_row(const double* row) { return {load_once(row), load_once(row + lanes)}; }

ROOFBEAM_INLINE void store_row(double* row, const TileRow& value) {
  store(row, value.re);
  store(row + lanes, value.im);
}

/// Cache lines that the next tile needs. The FFT asks for a few with each butterfly, so that memory works
/// while it computes; asked for all at once, they would stall it as long as the loads they save.
struct Lookahead {
  const double** next = nullptr;
  const double** end = nullptr;

  ROOFBEAM_INLINE void add(const double* first, Index count, Index stride) {
    for (Index i = 0; i < count; ++i) end[i] = first + i * stride;
    end += count;
  }

  /// May run past the end, into stale addresses, which do no harm.
  template <Index Count>
  ROOFBEAM_INLINE void step() {
    if (next >= end) return;
    ROOFBEAM_UNROLL
    for (Index i = 0; i < Count; ++i) prefetch(next[i]);
    next += Count;
  }
};

/// Lines that lie side by side in an array.
struct LinesInArray {
  double* first = nullptr;
  Index stride = 0;
};

/// A thread's scratch space, laid out for lines of one length.
struct Tile {
  Tile(const AxisTransform& axis, TileSpace scratch)
      : rows(scratch.data),
        addresses(reinterpret_cast<const double**>(rows + widest_tile * axis.cells)),
        lines(rows + tile_values(axis.cells)),
        cached_values(axis.cached_values) {}

  ROOFBEAM_INLINE void clear_lookahead() { ahead = {addresses, addresses}; }

  double* rows;
  const double** addresses;
  double* lines;  ///< For FFTW, or for a convolution.
  Index cached_values;
  Lookahead ahead;
  /// If set, the FFT reads the cells from there and writes them back there, which saves moving them.
  LinesInArray cells;
};

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
