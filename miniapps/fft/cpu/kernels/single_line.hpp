#pragma once

// A field that is one line along z. It stands for both lines of a lengthwise transform, and y has no part.

#include "miniapps/fft/cpu/kernels/line_groups.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

template <Direction Way, bool Walls>
void move_line_modes(const AxisTransform& z, double* spectrum, double* modes) {
  const double* angles = z.lengthwise.rotations.data();
  const Index* mirror = &z.lengthwise.places.back();
  for (const Index* own = z.lengthwise.places.data(); own < mirror; ++own, --mirror, modes += width) {
    const MirrorPlaces at{*own, mirror[0], mirror[-1]};
    if constexpr (Way == Direction::forward) {
      TileRow low{};
      TileRow high{};
      load_separated(spectrum, at, low, high);
      store_row(modes, rotated<Walls>(low.re, high.re, angles));
    } else {
      const TileRow frequencies = rotated<Walls>(load(modes), load(modes + lanes), angles);
      store_combined(spectrum, at, frequencies, frequencies);
    }
    if constexpr (Walls) angles += width;
  }
}

template <Direction Way, bool Walls>
void transform_single_line(const AxisTransform& z, double* line, double* modes, Tile& tile) {
  double* const spectrum = tile.rows;
  double* const cells = Walls ? spectrum + spectrum_pitch(z) : line;
  if constexpr (Way == Direction::forward && Walls) fold_line<Way>(z, line, cells);
  if constexpr (Way == Direction::backward) move_line_modes<Way, Walls>(z, spectrum, modes);
  transform_lengthwise<Way>(z, cells, cells, spectrum, tile);
  if constexpr (Way == Direction::forward) move_line_modes<Way, Walls>(z, spectrum, modes);
  if constexpr (Way == Direction::backward && Walls) fold_line<Way>(z, line, cells);
}

template <Direction Way>
void transform_single_line(const AxisTransform& z, double* line, double* modes, TileSpace scratch) {
  Tile tile(z, scratch, single_line_rows(z.cells));
  if (z.folds_cells()) {
    transform_single_line<Way, true>(z, line, modes, tile);
  } else {
    transform_single_line<Way, false>(z, line, modes, tile);
  }
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
