#pragma once

// A tile is rows of `width` values, one from each line. The FFT sees a row as one complex vector.

#include "common/simd/vector.hpp"
#include "miniapps/fft/arithmetic/butterflies.hpp"
#include "miniapps/fft/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

using namespace simd::ROOFBEAM_TARGET;
using namespace fft::ROOFBEAM_TARGET;

inline constexpr Index width = 2 * lanes;
static_assert(widest_tile % width == 0 && strip_width % lanes == 0);

using TileRow = Complex<Vector>;

ROOFBEAM_INLINE TileRow load_row(const double* row) { return {load_once(row), load_once(row + lanes)}; }

ROOFBEAM_INLINE void store_row(double* row, const TileRow& value) {
  store(row, value.re);
  store(row + lanes, value.im);
}

/// The inverse transform is the forward one with real and imaginary parts exchanged.
template <Direction Way>
ROOFBEAM_INLINE TileRow facing(const TileRow& value) {
  if constexpr (Way == Direction::backward) return exchanged(value);
  return {value.re, value.im};
}

/// Keeps the compiler from changing the order of the stores.
ROOFBEAM_INLINE void stream_row(double* row, const TileRow& value) {
  stream(row, value.re);
  asm volatile("" ::: "memory");
  stream(row + lanes, value.im);
  asm volatile("" ::: "memory");
}

/// So many addresses, `step` apart.
template <std::size_t Count>
// NOLINTNEXTLINE(readability-non-const-parameter): the addresses are written through
ROOFBEAM_INLINE std::array<double*, Count> spaced(double* first, Index step) {
  std::array<double*, Count> addresses{first};
  ROOFBEAM_UNROLL
  for (std::size_t i = 1; i < Count; ++i) addresses[i] = opaque(addresses[i - 1] + step);
  return addresses;
}

/// Cache lines that the next tile needs. The FFT asks for a few with each butterfly, so that memory works
/// while it computes; asked for all at once, they would stall it as long as the loads they save.
struct Lookahead {
  /// At a pace of 1, a tile's worth is on its way after so many stages.
  static constexpr Index slowest_stages = 4;

  struct Run {
    const double* begin = nullptr;
    const double* end = nullptr;
  };

  Run now;
  Run* next = nullptr;
  Run* end = nullptr;
  Run* limit = nullptr;  ///< Of the room for them. What does not fit is not prefetched.
  Index pace = 2;

  ROOFBEAM_INLINE void add(const double* first, Index values) {
    if (values > 0 && end != limit) *end++ = {first, first + values};
  }
  /// The more evenly they are asked for, the less they hold up the butterflies.
  ROOFBEAM_INLINE void spread_over(Index stages) { pace = ceil_div(slowest_stages, stages); }

  /// After work on so many rows. May run past the end of a run, which does no harm.
  template <Index Rows>
  ROOFBEAM_INLINE void step() {
    constexpr Index count = ceil_div(Rows * width, slowest_stages * cache_line_doubles);
    Index steps = pace;
    do {
      if (now.begin >= now.end) {
        if (next == end) return;
        now.begin = next->begin;
        now.end = next->end;
        ++next;
      }
      ROOFBEAM_UNROLL
      for (Index i = 0; i < count; ++i) prefetch(now.begin + i * cache_line_doubles);
      now.begin += count * cache_line_doubles;
    } while (--steps > 0);
  }
};

/// Lines that lie side by side in an array.
struct LinesInArray {
  double* const* planes = nullptr;  ///< In the order in which the first stage takes them.
  Index column = 0;
};

/// A thread's scratch space, laid out for lines of one length.
struct Tile {
  Tile(const AxisTransform& axis, TileSpace scratch) : Tile(axis, scratch, axis.cells) {}
  Tile(const AxisTransform& axis, TileSpace scratch, Index row_count)
      : rows(scratch.data),
        addresses(reinterpret_cast<Lookahead::Run*>(rows + widest_tile * row_count)),
        planes(reinterpret_cast<double**>(rows + widest_tile * row_count + lookahead_values(row_count))),
        lines(rows + tile_values(row_count)),
        cached_values(axis.cached_values) {}

  ROOFBEAM_INLINE void clear_lookahead() {
    ahead = {.next = addresses, .end = addresses, .limit = reinterpret_cast<Lookahead::Run*>(planes)};
  }

  double* rows;
  Lookahead::Run* addresses;
  double** planes;  ///< Room for those of `cells`.
  double* lines;    ///< For FFTW, or for a convolution.
  Index cached_values;
  Lookahead ahead;
  /// If set, the FFT reads the cells from there and writes them back there, which saves moving them.
  LinesInArray cells;
};

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
