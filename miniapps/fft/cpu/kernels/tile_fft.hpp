#pragma once

// The complex FFT of a tile's rows, in place. Forward it leaves them in digit-reversed order, and backward
// it takes them so.

#include "miniapps/fft/cpu/kernels/tile.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

/// Row r of a butterfly, times its factor if the rows on this side have any. It copies no whole `TileRow`,
/// which GCC would do through memory.
template <bool Applies>
ROOFBEAM_INLINE TileRow twiddled(const TileRow& x, const double* factors, std::size_t r) {
  if (!Applies || r == 0) return {x.re, x.im};
  return times(x, factors[2 * r - 2], factors[2 * r - 1]);
}

/// A butterfly of a stage with twiddle factors, in either direction.
template <Direction Way, std::size_t Radix, class In, class Out>
ROOFBEAM_INLINE void twiddled_butterfly(const double* factors, const In& in, const Out& out) {
  butterfly_between<Radix>(
      [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA {
        return twiddled<(Way == Direction::backward)>(facing<Way>(in(r)), factors, r);
      },
      [&](std::size_t r, const TileRow& x) ROOFBEAM_INLINE_LAMBDA {
        out(r, facing<Way>(twiddled<(Way == Direction::forward)>(x, factors, r)));
      });
}

/// With `AtCells`, the stage spans the whole tile, and has the cells in their array.
template <Direction Way, std::size_t Radix, bool AtCells>
void run_butterflies(const RadixStage& stage, double* rows, Index count, Tile& tile) {
  const Index step = stage.span * width;
  const double* const twiddles = stage.twiddles.data();
  Lookahead ahead = tile.ahead;  // A copy stays in registers.
  double* const* planes = tile.cells.planes;
  const Index column = tile.cells.column;
  for (double* run = rows; run != rows + count * width; run += Radix * step) {
    const double* factors = twiddles;
    for (double* first = run; first != run + step; first += width) {
      const std::array row = spaced<Radix>(first, step);
      twiddled_butterfly<Way, Radix>(
          factors,
          [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA {
            return load_row(AtCells && Way == Direction::forward ? planes[r] + column : row[r]);
          },
          [&](std::size_t r, const TileRow& x) ROOFBEAM_INLINE_LAMBDA {
            store_row(AtCells && Way == Direction::backward ? planes[r] + column : row[r], x);
          });
      if constexpr (AtCells) planes += Radix;
      factors += 2 * (Radix - 1);
      ahead.step<Radix>();
    }
  }
  tile.ahead = ahead;
}

/// The last stage has no twiddle factors, and may leave its rows elsewhere.
template <Direction Way, std::size_t Radix, bool Streams = false>
void run_last_butterflies(const double* from, double* to, Index count, Tile& tile) {
  Lookahead ahead = tile.ahead;
  for (const double* const end = from + count * width; from != end;
       from += Radix * width, to += Radix * width) {
    std::array<TileRow, Radix> kept{};
    butterfly_between<Radix>([&](std::size_t r)
                                 ROOFBEAM_INLINE_LAMBDA { return facing<Way>(load_row(from + r * width)); },
                             [&](std::size_t r, const TileRow& x) ROOFBEAM_INLINE_LAMBDA {
                               if constexpr (Streams) {
                                 kept[r] = facing<Way>(x);
                               } else {
                                 store_row(to + r * width, facing<Way>(x));
                               }
                             });
    // Out of order, streaming is several times slower.
    ROOFBEAM_UNROLL
    for (std::size_t r = 0; Streams && r < Radix; ++r) stream_row(to + r * width, kept[r]);
    ahead.step<Radix>();
  }
  tile.ahead = ahead;
}

/// Calls `body.operator()<Radix>()` with the one of these that is `radix`.
template <std::size_t Radix, std::size_t... Others, class Body>
ROOFBEAM_INLINE void with_radix_among(int radix, const Body& body) {
  if (radix == Radix) {
    body.template operator()<Radix>();
  } else if constexpr (sizeof...(Others) > 0) {
    with_radix_among<Others...>(radix, body);
  }
}

template <class Body>
ROOFBEAM_INLINE void with_radix(int radix, const Body& body) {
  with_radix_among<8, 4, 6, 2, 3, 5, 7, 11, 13>(radix, body);
}

template <Direction Way>
void run_convolutions(const RadixStage& stage, double* rows, Index count, Tile& tile);

template <Direction Way>
void run_stage(const RadixStage& stage, double* rows, Index count, Tile& tile, bool at_cells) {
  if (stage.convolution) {
    run_convolutions<Way>(stage, rows, count, tile);
    return;
  }
  with_radix(stage.radix, [&]<std::size_t Radix>() {
    if (at_cells) {
      run_butterflies<Way, Radix, true>(stage, rows, count, tile);
    } else if (stage.span > 1) {
      run_butterflies<Way, Radix, false>(stage, rows, count, tile);
    } else {
      run_last_butterflies<Way, Radix>(rows, rows, count, tile);
    }
  });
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
