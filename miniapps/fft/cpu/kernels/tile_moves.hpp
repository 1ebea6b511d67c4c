#pragma once

// Between a tile and the arrays.

#include "miniapps/fft/cpu/kernels/tile.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

enum class Move : std::uint8_t {
  in,
  out,
  stream,  ///< Out, past the caches where whole cache lines are written.
  peek,    ///< Only note the addresses, for prefetching.
};

/// Which row of the tile each value along the lines belongs to, as two offsets that advance in turn.
struct RowOrder {
  Index now = 0;
  Index next = width;
  Index now_step = 2 * width;
  Index next_step = 2 * width;

  ROOFBEAM_INLINE Index take() {
    const Index offset = now;
    *this = {next, now + now_step, next_step, now_step};
    return offset;
  }
  ROOFBEAM_INLINE RowOrder after(Index values) const {
    RowOrder later{now + values / 2 * now_step, next + values / 2 * next_step, now_step, next_step};
    if (values % 2 == 1) later.take();
    return later;
  }
};

ROOFBEAM_INLINE RowOrder order_of_cells(const AxisTransform& axis) {
  return axis.folds_cells() ? RowOrder{0, (axis.cells - 1) * width, width, -width} : RowOrder{};
}

/// Where each of a tile's lines starts. A tile short of lines repeats its last, so no move needs a mask.
using Starts = std::array<double*, width>;
using Strides = std::array<Index, width>;

/// For lines that lie side by side in strips, a vector's worth from `first` and from `second`.
template <Move How>
void move_across(Tile& tile, RowOrder rows, Index count, double* first, double* second) {
  constexpr Index stride = strip_width;
  constexpr bool vector_fills_line = lanes == cache_line_doubles;
  if constexpr (How == Move::peek) {
    tile.ahead.add(first, count * stride);
    if (vector_fills_line) tile.ahead.add(second, count * stride);
    return;
  }
  if constexpr (How == Move::stream) {
    if (width < cache_line_doubles || !starts_cache_line(first) ||
        (vector_fills_line && !starts_cache_line(second))) {
      move_across<Move::out>(tile, rows, count, first, second);
      return;
    }
  }
  double* const tile_rows = tile.rows;
  ROOFBEAM_PRAGMA(GCC unroll 2)
  for (Index i = 0; i < count; ++i, first += stride, second += stride) {
    double* const row = tile_rows + rows.take();
    if constexpr (How == Move::in) {
      store_row(row, {load(first), load(second)});
    } else {
      constexpr auto put = How == Move::stream ? stream : store;
      put(first, load(row));
      put(second, load(row + lanes));
    }
  }
}

/// Where a vector's worth of lines start.
using HalfStarts = std::array<double*, lanes>;

/// Moves `runs` runs of `strip_width` values along these lines, transposing squares of them in registers.
template <Move How>
ROOFBEAM_INLINE void move_squares(double* half_tile, RowOrder rows, Index runs, const HalfStarts starts,
                                  Index run_stride) {
  for (Index offset = 0; runs > 0; --runs, offset += run_stride) {
    ROOFBEAM_UNROLL
    for (Index part = 0; part < strip_width; part += lanes) {
      std::array<Vector, lanes> square{};
      ROOFBEAM_UNROLL
      for (Index i = 0; i < lanes; ++i) {
        square[i] = load_once(How == Move::in ? starts[i] + offset + part : half_tile + rows.take());
      }
      transpose(square);
      ROOFBEAM_UNROLL
      for (Index i = 0; i < lanes; ++i) {
        store(How == Move::in ? half_tile + rows.take() : starts[i] + offset + part, square[i]);
      }
    }
  }
}

/// Streams the whole cache lines of `to`. One that two pieces of a line share goes with the later piece,
/// which finds the earlier one's last run just before `from`.
ROOFBEAM_INLINE void stream_piece(double* from, Index count, double* to, bool is_first, bool is_last) {
  Index done =
      -static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) / sizeof(double) % cache_line_doubles);
  if (is_first && done < 0) {
    done = std::min(done + cache_line_doubles, count);
    std::copy_n(from, done, to);
  }
  for (; done + cache_line_doubles <= count; done += cache_line_doubles) {
    ROOFBEAM_UNROLL
    for (Index part = 0; part < cache_line_doubles; part += lanes)
      stream(to + done + part, load(from + done + part));
  }
  if (done == count) return;
  if (is_last) {
    std::copy(from + done, from + count, to + done);
  } else {
    std::copy_n(from + count - strip_width, strip_width, from - strip_width);
  }
}

/// For contiguous lines of any alignment. Streaming to several in turn is much slower than to one, so they
/// gather in a buffer first.
inline void stream_squares(double* half_tile, RowOrder rows, Index runs, const HalfStarts& starts) {
  constexpr Index buffered_runs = 32;
  constexpr Index pitch = (buffered_runs + 1) * strip_width;
  alignas(64) std::array<double, lanes * pitch> buffer;  // NOLINT(*-member-init): only written, then read
  HalfStarts buffered{};
  for (Index i = 0; i < lanes; ++i) buffered[i] = &buffer[i * pitch + strip_width];
  for (Index first = 0; first < runs; first += buffered_runs) {
    const Index count = std::min(buffered_runs, runs - first);
    move_squares<Move::out>(half_tile, rows.after(first * strip_width), count, buffered, strip_width);
    for (Index i = 0; i < lanes; ++i) {
      stream_piece(buffered[i], count * strip_width, starts[i] + first * strip_width, first == 0,
                   first + count == runs);
    }
  }
}

/// Lines that follow one another in a strip are noted together.
inline void peek_along(Lookahead& ahead, Index runs, const Starts& starts, Index run_stride) {
  if (run_stride == strip_width) {
    for (const double* start : starts) ahead.add(start, runs * strip_width);
    return;
  }
  for (Index first = 0, end = 1; first < width; first = end++) {
    while (end < width && starts[end] == starts[end - 1] + strip_width) ++end;
    for (Index run = 0; run < runs; ++run)
      ahead.add(starts[first] + run * run_stride, (end - first) * strip_width);
  }
}

/// For lines that are contiguous in `runs` runs of `strip_width` values, `run_stride` apart.
template <Move How>
void move_along(Tile& tile, RowOrder rows, Index runs, const Starts& starts, Index run_stride) {
  if constexpr (How == Move::peek) {
    peek_along(tile.ahead, runs, starts, run_stride);
    return;
  }
  constexpr Index least_streamed_runs = 8;
  for (Index half = 0; half < width; half += lanes) {
    HalfStarts half_starts{};
    for (Index i = 0; i < lanes; ++i) half_starts[i] = starts[half + i];
    if (How == Move::stream && run_stride == strip_width && runs >= least_streamed_runs) {
      stream_squares(tile.rows + half, rows, runs, half_starts);
    } else {
      move_squares<How>(tile.rows + half, rows, runs, half_starts, run_stride);
    }
  }
}

/// For what is left at the edges, a value at a time.
template <Move How>
void move_singly(Tile& tile, RowOrder rows, Index count, const Starts& starts, const Strides& strides) {
  if constexpr (How == Move::peek) return;
  for (Index line = 0; line < width; ++line) {
    double* const column = tile.rows + line;
    double* value = starts[line];
    const Index stride = strides[line];
    RowOrder order = rows;
    for (Index i = 0; i < count; ++i, value += stride) {
      if constexpr (How == Move::in) {
        column[order.take()] = *value;
      } else {
        *value = column[order.take()];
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
void move_contiguous(Tile& tile, RowOrder rows, Index count, Starts starts) {
  const Index runs = count / strip_width;
  const Index done = runs * strip_width;
  move_along<How>(tile, rows, runs, starts, strip_width);
  if (done == count) return;
  for (double*& start : starts) start += done;
  move_singly<How>(tile, rows.after(done), count - done, starts, same_strides(1));
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
