#pragma once

// Where a lengthwise pass turns from z to y. A group is the z lines that one of y's first butterflies joins.
// Lines r and r + Radix / 2 of it share a spectrum, and the butterfly takes them as it separates them.

#include "miniapps/fft/cpu/kernels/lengthwise_fft.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector with_first_of(Vector other, Vector value,
                                     std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return shuffle<(Lane == 0 ? lanes : Lane)...>(value, other);
}

/// Where a vector of frequencies k lies in a spectrum, and their mirrors n - k. The first lane's mirror
/// starts a vector, and the others' end the vector before it.
struct MirrorPlaces {
  Index own;
  Index first_mirror;
  Index other_mirrors;
};

struct Rotations {
  Vector cos;
  Vector sin;
};

/// With walls, from a vector of frequencies to their modes, or back.
template <bool Walls>
ROOFBEAM_INLINE TileRow rotated(Vector re, Vector im, const double* angles) {
  if constexpr (Walls) rotate(re, im, Rotations{load(angles), load(angles + lanes)});
  return {re, im};
}

/// A vector of frequencies of the two lines, doubled: their real parts in `low`, the others in `high`.
ROOFBEAM_INLINE void load_separated(const double* spectrum, const MirrorPlaces& at, TileRow& low,
                                    TileRow& high) {
  const auto mirror = [&](const double* half) ROOFBEAM_INLINE_LAMBDA {
    return mirrored<lanes>(
        with_first_of(load(half + at.first_mirror), load(half + at.other_mirrors), EachLane{}), EachLane{});
  };
  low = load_row(spectrum + at.own);
  high = {mirror(spectrum), mirror(spectrum + lanes)};
  separate<false>(low, high, {});
}

/// The reverse, for rising frequencies: the next vector mends the first lane of `other_mirrors`.
ROOFBEAM_INLINE void store_combined(double* spectrum, const MirrorPlaces& at, const TileRow& a,
                                    const TileRow& b) {
  TileRow low{a.re, b.re};
  TileRow high{a.im, b.im};
  combine<false>(low, high, {});
  store_row(spectrum + at.own, low);
  store_row(spectrum + at.other_mirrors,
            {mirrored<lanes>(high.re, EachLane{}), mirrored<lanes>(high.im, EachLane{})});
  spectrum[at.first_mirror] = high.re[0];
  spectrum[at.first_mirror + lanes] = high.im[0];
}

/// One of y's first butterflies, at a vector of z's frequencies.
template <std::size_t Radix, bool Walls>
struct GroupButterfly {
  static constexpr std::size_t pairs = Radix / 2;

  std::array<double*, pairs> spectra;
  MirrorPlaces at;
  std::array<double*, Radix> rows;
  const double* factors;
  const double* angles;
  double sign;  ///< Of a spectrum's second line, which with walls along y is an odd one.

  ROOFBEAM_INLINE void forward() const {
    twiddled_butterfly<Direction::forward, Radix>(
        factors,
        [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA {
          // The compiler does this once for both lines.
          TileRow low{};
          TileRow high{};
          load_separated(spectra[r % pairs], at, low, high);
          if (r < pairs) return rotated<Walls>(low.re, high.re, angles);
          return rotated<Walls>(low.im, high.im, angles) * sign;
        },
        [&](std::size_t r, const TileRow& x) ROOFBEAM_INLINE_LAMBDA { store_row(rows[r], x); });
  }

  ROOFBEAM_INLINE void backward() const {
    std::array<TileRow, pairs> firsts{};
    twiddled_butterfly<Direction::backward, Radix>(
        factors, [&](std::size_t r) ROOFBEAM_INLINE_LAMBDA { return load_row(rows[r]); },
        [&](std::size_t r, const TileRow& x) ROOFBEAM_INLINE_LAMBDA {
          if (r < pairs) {
            firsts[r] = rotated<Walls>(x.re, x.im, angles);
          } else {
            store_combined(spectra[r - pairs], at, firsts[r - pairs],
                           rotated<Walls>(x.re, x.im, angles) * sign);
          }
        });
  }
};

ROOFBEAM_INLINE Index strip_pitch(const AxisTransform& y) { return strips_values(y.cells, width); }

/// Between the spectra of a group, which are the tile's rows, and the strips of the thread's plane.
template <Direction Way, std::size_t Radix, bool Walls>
void join_group(const AxisTransform& y, const AxisTransform& z, Index group, double* plane, Tile& tile) {
  const Index step = y.stages.front().span * width;
  const Index next_strip = strip_pitch(y);
  const std::array spectra = spaced<Radix / 2>(tile.rows, spectrum_pitch(z));
  const double sign = y.odd_sign();
  const double* const factors = &y.stages.front().twiddles[group * 2 * (Radix - 1)];
  const double* angles = z.lengthwise.rotations.data();
  const Index* mirror = &z.lengthwise.places.back();
  double* first = plane + group * width;
  Lookahead ahead = tile.ahead;
  for (const Index* own = z.lengthwise.places.data(); own < mirror; ++own, --mirror, first += next_strip) {
    const GroupButterfly<Radix, Walls> one{
        spectra, {*own, mirror[0], mirror[-1]}, spaced<Radix>(first, step), factors, angles, sign};
    if constexpr (Way == Direction::forward) one.forward();
    if constexpr (Way == Direction::backward) one.backward();
    if constexpr (Walls) angles += width;
    ahead.step<Radix>();
  }
  tile.ahead = ahead;
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
