#pragma once

// Between passes the data lie in blocks, one for each peer of a transpose, so nothing is ever packed.
//
// A block is a stack of x planes. A plane is cut along z into strips one cache line wide, the last perhaps
// narrower, and holds one strip after another, each as y rows. The y pass therefore reads and writes
// contiguous memory. The layout is the same for every instruction set, and so are the messages.

#include <algorithm>

#include "common/parallel/box.hpp"

namespace roofbeam::fft {

inline constexpr Index strip_width = cache_line_doubles;

/// The x pass prefetches this many columns of every plane at a time.
inline constexpr Index panel_width = 8 * strip_width;

/// The distance between planes. The x pass takes a panel from each, and at a power of two these would
/// all fall into the same few cache sets. Padding adds at most 3%.
constexpr Index plane_pitch(Index plane_values) {
  const Index lines = ceil_div(plane_values, cache_line_doubles);
  if (lines < 64) return plane_values;
  constexpr Index apart = 2 * panel_width / cache_line_doubles + 1;
  return ((lines | 1) + (lines >= 1024 && (lines | 1) % 1024 < apart ? apart - 1 : 0)) * cache_line_doubles;
}

struct Block {
  double* data = nullptr;
  Index first_plane = 0;
  Index pitch = 0;
  Range y;  ///< The rows and columns of the whole plane that it holds.
  Range z;

  /// Those in strips of full width.
  constexpr Index wide_columns() const { return z.size() / strip_width * strip_width; }
  constexpr Index row_stride(Index column) const {
    return column < wide_columns() ? strip_width : z.size() - wide_columns();
  }
  /// `row` and `column` count from the block's corner.
  constexpr Index position(Index row, Index column) const {
    const Index in_strip = column % strip_width;
    return (column - in_strip) * y.size() + row * row_stride(column) + in_strip;
  }
  double* at(Index plane, Index row, Index column) const {
    return data + (plane - first_plane) * pitch + position(row, column);
  }
};

}  // namespace roofbeam::fft
