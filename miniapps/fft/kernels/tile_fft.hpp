#pragma once

// The complex FFT of a tile's rows, in place. Forward it leaves them in digit-reversed order, and backward
// it takes them so.

#include "miniapps/fft/kernels/tile.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::ROOFBEAM_TARGET {

template <std::size_t Radix>
ROOFBEAM_INLINE void twiddle(std::array<TileRow, Radix>& x, const double* factors) {
  ROOFBEAM_UNROLL
  for (std::size_t r = 1; r < Radix; ++r) x[r] = times(x[r], factors[2 * r - 2], factors[2 * r - 1]);
}

template <Direction Way, std::size_t Radix, bool Twiddled>
void run_butterflies(const Stage& stage, double* rows, Index count, Lookahead& lookahead) {
  // The inverse transform is the forward one with real and imaginary parts exchanged.
  constexpr Index re = Way == Direction::forward ? 0 : lanes;
  constexpr Index im = lanes - re;
  // At this rate, the next tile is on its way after two stages.
  constexpr Index prefetches = ceil_div(Radix * width, 2 * cache_line_doubles);
  const Index step = Twiddled ? stage.span * width : width;
  const double* const twiddles = stage.twiddles.data();
  Lookahead ahead = lookahead;  // A copy stays in registers.
  for (double* run = rows; run != rows + count * width; run += Radix * step) {
    const double* factors = twiddles;
    for (double* first = run; first != run + step; first += width) {
      std::array<double*, Radix> row{};
      std::array<TileRow, Radix> x{};
      ROOFBEAM_UNROLL
      for (std::size_t r = 0; r < Radix; ++r) {
        row[r] = Twiddled && r > 0 ? opaque(row[r - 1] + step) : first + r * step;
        x[r] = {load_once(row[r] + re), load_once(row[r] + im)};
      }
      if constexpr (Twiddled && Way == Direction::backward) twiddle(x, factors);
      butterfly(x);
      if constexpr (Twiddled && Way == Direction::forward) twiddle(x, factors);
      ROOFBEAM_UNROLL
      for (std::size_t r = 0; r < Radix; ++r) {
        store(row[r] + re, x[r].re);
        store(row[r] + im, x[r].im);
      }
      if constexpr (Twiddled) factors += 2 * (Radix - 1);
      ahead.step<prefetches>();
    }
  }
  lookahead = ahead;
}

template <Direction Way, std::size_t Radix, std::size_t... Others>
void run_stage_among(const Stage& stage, double* rows, Index count, Lookahead& ahead) {
  if (stage.radix != Radix) {
    if constexpr (sizeof...(Others) > 0) run_stage_among<Way, Others...>(stage, rows, count, ahead);
  } else if (stage.span > 1) {
    run_butterflies<Way, Radix, true>(stage, rows, count, ahead);
  } else {
    run_butterflies<Way, Radix, false>(stage, rows, count, ahead);
  }
}

/// Runs too long for the first-level cache are finished one after another, so only the first stages leave it.
template <Direction Way>
void run_stages(std::span<const Stage> stages, double* rows, Index count, Lookahead& ahead) {
  constexpr Index cached_values = 3072;
  if (stages.empty()) return;
  const Stage& stage = stages.front();
  if constexpr (Way == Direction::forward)
    run_stage_among<Way, 8, 4, 2, 3, 5, 7, 11, 13>(stage, rows, count, ahead);
  const Index part = count * width > cached_values ? stage.span : count;
  for (Index first = 0; first < count; first += part)
    run_stages<Way>(stages.subspan(1), rows + first * width, part, ahead);
  if constexpr (Way == Direction::backward)
    run_stage_among<Way, 8, 4, 2, 3, 5, 7, 11, 13>(stage, rows, count, ahead);
}

}  // namespace roofbeam::fft::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
