#pragma once

// A thread transforms a tile of lines at a time, in working space of its own.

#include "miniapps/fft/plan/plane_format.hpp"

namespace roofbeam::fft {

/// The lines that a tile holds with the widest vectors. Threads split work at multiples of it.
inline constexpr Index widest_tile = 16;

/// A lengthwise transform begins with butterflies of this radix, whose outputs then fill the lanes.
inline constexpr int lengthwise_radix = widest_tile / 2;

/// The room for the addresses that a tile prefetches.
constexpr Index lookahead_values(Index cells) { return 4 * cells + cpu_format.panel_width; }

/// The room for a tile, for those addresses, and for the addresses of its own rows.
constexpr Index tile_values(Index cells) {
  return round_up((widest_tile + 1) * cells + lookahead_values(cells), cache_line_doubles);
}

/// The rows of a tile that holds the spectrum of a single line, and its folded cells.
constexpr Index single_line_rows(Index cells) { return cells / 4; }

/// The room for a plane in the middle of a lengthwise pass. A spare row follows each strip.
constexpr Index strips_values(Index rows, Index columns) { return (rows + 1) * columns; }

/// The room that FFTW needs for a line of cells or of modes.
constexpr Index fftw_line_pitch(Index cells) {
  return round_up(cells + 2, cache_line_doubles) | cache_line_doubles;
}

}  // namespace roofbeam::fft
