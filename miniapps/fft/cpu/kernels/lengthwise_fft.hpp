#pragma once

// The transform of two real lines with the vectors along them, so that they are read and written in order.
//
// The first butterflies run along the lines. Transposed in registers, their eight outputs become the lanes of
// short tiles, which the other stages finish. A vector then holds frequencies in a row, as a tile along y
// needs them, so nothing is transposed back.

#include "miniapps/fft/cpu/kernels/tile_transforms.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

using FirstOutputs = std::array<TileRow, lengthwise_radix>;

/// Between a vector of each output and as many rows of the short tiles, which lie `apart`.
template <Direction Way>
ROOFBEAM_INLINE void turn_outputs(FirstOutputs& x, double* rows, Index apart) {
  ROOFBEAM_UNROLL
  for (Index first = 0; first < lengthwise_radix; first += lanes, rows += apart) {
    ROOFBEAM_UNROLL
    for (Index half = 0; half < width; half += lanes) {
      const auto part = (half == 0) == (Way == Direction::forward) ? &TileRow::re : &TileRow::im;
      std::array<Vector, lanes> square{};
      ROOFBEAM_UNROLL
      for (Index i = 0; i < lanes; ++i)
        square[i] = Way == Direction::forward ? x[first + i].*part : load_once(rows + i * width + half);
      transpose(square);
      ROOFBEAM_UNROLL
      for (Index i = 0; i < lanes; ++i) {
        if constexpr (Way == Direction::forward) store(rows + i * width + half, square[i]);
        if constexpr (Way == Direction::backward) x[first + i].*part = square[i];
      }
    }
  }
}

/// Output r of a vector of butterflies, times its factors.
ROOFBEAM_INLINE TileRow twiddled_output(const TileRow& x, const double* factors, std::size_t r) {
  if (r == 0) return {x.re, x.im};
  const TileRow factor = load_row(factors + (r - 1) * width);
  return times(x, factor.re, factor.im);
}

/// Between the lines `a` and `b`, which are the real and imaginary parts, and the short tiles at `rows`.
template <Direction Way>
// NOLINTNEXTLINE(readability-non-const-parameter): b is written through its distance from a
void run_first_butterflies(const AxisTransform& axis, double* a, double* b, double* rows, Tile& tile) {
  const Index span = axis.stages.front().span;
  const double* factors = axis.lengthwise.twiddles.data();
  const Index b_from_a = b - a;
  Lookahead ahead = tile.ahead;
  for (Index next = 0; next < span; next += lanes, factors += (lengthwise_radix - 1) * width) {
    const Index j = std::min(next, span - lanes);
    FirstOutputs x{};
    const std::array cells = spaced<lengthwise_radix>(a + j, span);
    if constexpr (Way == Direction::forward) {
      butterfly_between<lengthwise_radix>(
          [&](std::size_t r)
              ROOFBEAM_INLINE_LAMBDA { return TileRow{load_once(cells[r]), load_once(cells[r] + b_from_a)}; },
          [&](std::size_t r, const TileRow& output)
              ROOFBEAM_INLINE_LAMBDA { x[r] = twiddled_output(output, factors, r); });
      turn_outputs<Way>(x, rows + j * width, span * width);
    } else {
      turn_outputs<Way>(x, rows + j * width, span * width);
      butterfly_between<lengthwise_radix>(
          [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA { return twiddled_output(x[r], factors, r); },
          [&](std::size_t r, const TileRow& values) ROOFBEAM_INLINE_LAMBDA {
            store(cells[r], values.im);
            store(cells[r] + b_from_a, values.re);
          });
    }
    ahead.step<lengthwise_radix>();
  }
  tile.ahead = ahead;
}

/// Frequencies 0 and n / 2 are their own mirrors. They are mixed into a pair that separates like any other,
/// whose second is in the spare row.
template <Direction Way>
ROOFBEAM_INLINE void pair_ends(const AxisTransform& axis, double* rows) {
  const std::vector<Index>& places = axis.lengthwise.places;
  double* const highest = rows + places[places.size() / 2];
  double* const spare = rows + places.back();
  const double* const from = Way == Direction::forward ? highest : spare;
  double* const to = Way == Direction::forward ? spare : highest;
  const Complex<double> first{rows[0], rows[lanes]};
  const Complex<double> second{from[0], from[lanes]};
  const auto [low, high] = Way == Direction::forward
                               ? std::array{first - times_minus_i(second), first + times_minus_i(second)}
                               : std::array{(first + second) * 0.5, times_minus_i(first - second) * 0.5};
  rows[0] = low.re;
  rows[lanes] = low.im;
  to[0] = high.re;
  to[lanes] = high.im;
}

/// The room for the transform of two lines, with its spare row. The padding keeps several out of each other's
/// cache sets.
ROOFBEAM_INLINE Index spectrum_pitch(const AxisTransform& axis) { return 2 * axis.cells + 2 * widest_tile; }

template <Direction Way>
void transform_lengthwise(const AxisTransform& axis, double* a, double* b, double* spectrum, Tile& tile) {
  if constexpr (Way == Direction::forward) run_first_butterflies<Way>(axis, a, b, spectrum, tile);
  if constexpr (Way == Direction::backward) pair_ends<Way>(axis, spectrum);
  run_stages<Way>(std::span(axis.stages).subspan(1), spectrum, axis.cells / lanes, tile);
  if constexpr (Way == Direction::forward) pair_ends<Way>(axis, spectrum);
  if constexpr (Way == Direction::backward) run_first_butterflies<Way>(axis, a, b, spectrum, tile);
}

/// Lane i takes lane `Sum - i`, around the vector.
template <std::int64_t Sum, std::int64_t... Lane>
ROOFBEAM_INLINE Vector mirrored(Vector value, std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return shuffle<((Sum - Lane) % lanes)...>(value, value);
}

/// Between a line and its even cells, followed by the odd ones in reverse.
template <Direction Way>
void fold_line(const AxisTransform& axis, double* line, double* folded) {
  const double sign = axis.odd_sign();
  double* odd = folded + axis.cells - lanes;
  for (double* even = folded; even < odd; even += lanes, odd -= lanes, line += width) {
    if constexpr (Way == Direction::forward) {
      const auto [evens, odds] = deinterleave(load(line), load(line + lanes));
      store(even, evens);
      store(odd, mirrored<lanes - 1>(odds, EachLane{}) * sign);
    } else {
      const auto [low, high] = interleave(load(even), mirrored<lanes - 1>(load(odd), EachLane{}) * sign);
      store_row(line, {low, high});
    }
  }
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
