#pragma once

// Between a tile and the arrays. `rows` says which row of the tile each value along the lines belongs to.

#include "miniapps/fft/kernels/tile.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::ROOFBEAM_TARGET {

enum class Move : std::uint8_t {
  in,
  out,
  stream,  ///< Out, past the caches where whole cache lines are written.
  peek,    ///< Only note the addresses, for prefetching.
};

/// Where each of a tile's lines starts. A tile short of lines repeats its last, so no move needs a mask.
using Starts = std::array<double*, width>;
using Strides = std::array<Index, width>;

/// For lines that lie side by side, a vector's worth from `first` and from `second`.
template <Move How>
void move_across(Tile& tile, const Row* rows, Index count, double* first, double* second, Index stride) {
  constexpr bool vector_fills_line = lanes == cache_line_doubles;
  if constexpr (How == Move::peek) {
    tile.ahead.add(first, count, stride);
    if (vector_fills_line) tile.ahead.add(second, count, stride);
    return;
  }
  if constexpr (How == Move::stream) {
    if (width < cache_line_doubles || !starts_cache_line(first) ||
        (vector_fills_line && !starts_cache_line(second))) {
      move_across<Move::out>(tile, rows, count, first, second, stride);
      return;
    }
  }
  double* const tile_rows = tile.rows;
  for (Index i = 0; i < count; ++i, first += stride, second += stride) {
    double* const row = tile_rows + rows[i] * width;
    if constexpr (How == Move::in) {
      store_row(row, {load(first), load(second)});
    } else {
      constexpr auto put = How == Move::stream ? stream : store;
      put(first, load(row));
      put(second, load(row + lanes));
    }
  }
}

/// One cache line's worth of values along a vector's worth of lines, transposed in registers.
template <Move How>
ROOFBEAM_INLINE void move_run(double* half_tile, const Row* rows, const std::array<double*, lanes>& starts,
                              Index offset) {
  constexpr Index squares = strip_width / lanes;
  std::array<std::array<Vector, lanes>, squares> values{};
  ROOFBEAM_UNROLL
  for (Index s = 0; s < squares; ++s) {
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) {
      values[s][i] =
          load(How == Move::in ? starts[i] + offset + s * lanes : half_tile + rows[s * lanes + i] * width);
    }
    transpose(values[s]);
  }
  ROOFBEAM_UNROLL
  for (Index i = 0; i < lanes; ++i) {
    ROOFBEAM_UNROLL
    for (Index s = 0; s < squares; ++s) {
      if constexpr (How == Move::in) store(half_tile + rows[s * lanes + i] * width, values[s][i]);
      if constexpr (How == Move::out) store(starts[i] + offset + s * lanes, values[s][i]);
      if constexpr (How == Move::stream) stream(starts[i] + offset + s * lanes, values[s][i]);
    }
  }
}

/// For lines that are contiguous in `runs` runs of `strip_width` values, `run_stride` apart.
template <Move How>
void move_along(Tile& tile, const Row* rows, Index runs, const Starts& starts, Index run_stride) {
  if constexpr (How == Move::peek) {
    for (const double* start : starts) tile.ahead.add(start, runs, run_stride);
    return;
  }
  if constexpr (How == Move::stream) {
    bool aligned = true;
    for (const double* start : starts) aligned = aligned && starts_cache_line(start);
    if (!aligned) {
      move_along<Move::out>(tile, rows, runs, starts, run_stride);
      return;
    }
  }
  for (Index half = 0; half < width; half += lanes) {
    double* const half_tile = tile.rows + half;
    std::array<double*, lanes> half_starts{};
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) half_starts[i] = starts[half + i];
    for (Index run = 0; run < runs; ++run)
      move_run<How>(half_tile, rows + run * strip_width, half_starts, run * run_stride);
  }
}

/// For what is left at the edges, a value at a time.
template <Move How>
void move_singly(Tile& tile, const Row* rows, Index count, const Starts& starts, const Strides& strides) {
  if constexpr (How == Move::peek) return;
  for (Index line = 0; line < width; ++line) {
    double* const column = tile.rows + line;
    double* value = starts[line];
    for (Index i = 0; i < count; ++i, value += strides[line]) {
      if constexpr (How == Move::in) {
        column[rows[i] * width] = *value;
      } else {
        *value = column[rows[i] * width];
      }
    }
  }
}

ROOFBEAM_INLINE Strides same_strides(Index stride) {
  Strides strides{};
  strides.fill(stride);
  return strides;
}

/// For lines that are contiguous throughout.
template <Move How>
void move_contiguous(Tile& tile, const Row* rows, Index count, Starts starts) {
  const Index runs = count / strip_width;
  const Index done = runs * strip_width;
  move_along<How>(tile, rows, runs, starts, strip_width);
  if (done == count) return;
  for (double*& start : starts) start += done;
  move_singly<How>(tile, rows + done, count - done, starts, same_strides(1));
}

}  // namespace roofbeam::fft::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
