#pragma once

// The complex FFT of a tile's rows, in place. Forward it leaves them in digit-reversed order, and backward
// it takes them so.

#include "miniapps/fft/cpu/kernels/tile.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

template <std::size_t Radix>
ROOFBEAM_INLINE void twiddle(std::array<TileRow, Radix>& x, const double* factors) {
  ROOFBEAM_UNROLL
  for (std::size_t r = 1; r < Radix; ++r) x[r] = times(x[r], factors[2 * r - 2], factors[2 * r - 1]);
}

/// With `AtCells`, the stage spans the whole tile, and has the cells in their array.
template <Direction Way, std::size_t Radix, bool Twiddled, bool AtCells = false>
void run_butterflies(const RadixStage& stage, double* rows, Index count, Tile& tile) {
  // The inverse transform is the forward one with real and imaginary parts exchanged.
  constexpr Index re = Way == Direction::forward ? 0 : lanes;
  constexpr Index im = lanes - re;
  // At this rate, the next tile is on its way after two stages.
  constexpr Index prefetches = ceil_div(Radix * width, 2 * cache_line_doubles);
  const Index step = Twiddled ? stage.span * width : width;
  const double* const twiddles = stage.twiddles.data();
  Lookahead ahead = tile.ahead;  // A copy stays in registers.
  auto [cell, cell_stride] = tile.cells;
  const Index cell_step = stage.span * cell_stride;
  for (double* run = rows; run != rows + count * width; run += Radix * step) {
    const double* factors = twiddles;
    for (double* first = run; first != run + step; first += width) {
      std::array<double*, Radix> row{};
      std::array<TileRow, Radix> x{};
      ROOFBEAM_UNROLL
      for (std::size_t r = 0; r < Radix; ++r) {
        row[r] = Twiddled && r > 0 ? opaque(row[r - 1] + step) : first + r * step;
        const double* const from = AtCells && Way == Direction::forward ? cell + r * cell_step : row[r];
        x[r] = {load_once(from + re), load_once(from + im)};
      }
      if constexpr (Twiddled && Way == Direction::backward) twiddle(x, factors);
      butterfly(x);
      if constexpr (Twiddled && Way == Direction::forward) twiddle(x, factors);
      ROOFBEAM_UNROLL
      for (std::size_t r = 0; r < Radix; ++r) {
        double* const to = AtCells && Way == Direction::backward ? cell + r * cell_step : row[r];
        store(to + re, x[r].re);
        store(to + im, x[r].im);
      }
      if constexpr (AtCells) cell += cell_stride;
      if constexpr (Twiddled) factors += 2 * (Radix - 1);
      ahead.step<prefetches>();
    }
  }
  tile.ahead = ahead;
}

template <Direction Way, std::size_t Radix, std::size_t... Others>
void run_stage_among(const RadixStage& stage, double* rows, Index count, Tile& tile, bool at_cells) {
  if (stage.radix != Radix) {
    if constexpr (sizeof...(Others) > 0) run_stage_among<Way, Others...>(stage, rows, count, tile, at_cells);
  } else if (at_cells) {
    run_butterflies<Way, Radix, true, true>(stage, rows, count, tile);
  } else if (stage.span > 1) {
    run_butterflies<Way, Radix, true>(stage, rows, count, tile);
  } else {
    run_butterflies<Way, Radix, false>(stage, rows, count, tile);
  }
}

template <Direction Way>
void run_convolutions(const RadixStage& stage, double* rows, Index count, Tile& tile);

template <Direction Way>
void run_stage(const RadixStage& stage, double* rows, Index count, Tile& tile, bool at_cells) {
  if (stage.convolution) {
    run_convolutions<Way>(stage, rows, count, tile);
  } else {
    run_stage_among<Way, 8, 4, 2, 3, 5, 7, 11, 13>(stage, rows, count, tile, at_cells);
  }
}

/// Runs too long for the first-level cache are finished one after another, so only the first stages leave it.
template <Direction Way>
void run_stages(std::span<const RadixStage> stages, double* rows, Index count, Tile& tile,
                bool at_cells = false) {
  if (stages.empty()) return;
  const RadixStage& stage = stages.front();
  if constexpr (Way == Direction::forward) run_stage<Way>(stage, rows, count, tile, at_cells);
  const Index part = count * width > tile.cached_values ? stage.span : count;
  for (Index first = 0; stages.size() > 1 && first < count; first += part)
    run_stages<Way>(stages.subspan(1), rows + first * width, part, tile);
  if constexpr (Way == Direction::backward) run_stage<Way>(stage, rows, count, tile, at_cells);
}

/// Convolves the tile's spare rows with the roots, and adds `first` to each. Returns the sum of all inputs.
ROOFBEAM_INLINE TileRow convolve(const Convolution& convolution, const TileRow& first, Tile& tile) {
  double* const rows = tile.lines;
  run_stages<Direction::forward>(convolution.stages, rows, convolution.length, tile);
  const TileRow sum = first + load_row(rows);
  double* row = rows;
  for (const std::complex<double>& factor : convolution.spectrum) {
    store_row(row, times(load_row(row), factor.real(), factor.imag()));
    row += width;
  }
  store_row(rows, first + load_row(rows));
  run_stages<Direction::backward>(convolution.stages, rows, convolution.length, tile);
  return sum;
}

/// The butterflies of a large prime, with the twiddle factors of `run_butterflies`.
template <Direction Way>
void run_convolutions(const RadixStage& stage, double* rows, Index count, Tile& tile) {
  constexpr Index re = Way == Direction::forward ? 0 : lanes;
  constexpr Index im = lanes - re;
  const Index others = stage.radix - 1;
  const Index step = stage.span * width;
  const int* const powers = stage.convolution->powers.data();
  double* const spare = tile.lines;
  for (double* run = rows; run != rows + count * width; run += stage.radix * step) {
    const double* factors = stage.span > 1 ? stage.twiddles.data() : nullptr;
    for (double* first = run; first != run + step; first += width) {
      for (Index q = 0; q < others; ++q) {
        const Index r = powers[q];
        const TileRow x{load(first + r * step + re), load(first + r * step + im)};
        const bool twiddles = Way == Direction::backward && factors != nullptr;
        store_row(spare + q * width, twiddles ? times(x, factors[2 * r - 2], factors[2 * r - 1]) : x);
      }
      std::fill(spare + others * width, spare + stage.convolution->length * width, 0.0);
      const TileRow sum = convolve(*stage.convolution, {load(first + re), load(first + im)}, tile);
      store(first + re, sum.re);
      store(first + im, sum.im);
      for (Index q = 0; q < others; ++q) {
        const Index r = powers[others - q];
        TileRow x = load_row(spare + q * width);
        if (Way == Direction::forward && factors != nullptr)
          x = times(x, factors[2 * r - 2], factors[2 * r - 1]);
        store(first + r * step + re, x.re);
        store(first + r * step + im, x.im);
      }
      if (factors != nullptr) factors += 2 * others;
    }
  }
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
