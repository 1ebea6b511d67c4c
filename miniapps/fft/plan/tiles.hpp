#pragma once

// A thread transforms a tile of lines at a time, in working space of its own.

#include "miniapps/fft/plan/plane_format.hpp"

namespace roofbeam::fft {

/// The lines that a tile holds with the widest vectors. Threads split work at multiples of it.
inline constexpr Index widest_tile = 16;

/// The room for a tile, and for the addresses that it prefetches.
constexpr Index tile_values(Index cells) {
  return round_up((widest_tile + 4) * cells + cpu_format.panel_width, cache_line_doubles);
}

/// The room that FFTW needs for a line of cells or of modes.
constexpr Index fftw_line_pitch(Index cells) {
  return round_up(cells + 2, cache_line_doubles) | cache_line_doubles;
}

}  // namespace roofbeam::fft
