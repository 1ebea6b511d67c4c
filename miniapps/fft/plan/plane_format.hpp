#pragma once

// Between passes a pencil lies in parts, one for each peer of a transpose, so nothing is ever packed. A part
// is a stack of x planes, and its format is therefore also that of the messages.

#include <span>

#include "common/parallel/box.hpp"

namespace roofbeam::fft {

struct PencilPart {
  double* data = nullptr;
  Index first_plane = 0;
  Index pitch = 0;
  Range y;  ///< The rows and columns of the whole plane that it holds.
  Range z;
  /// If set, where each plane starts, in place of `data` and `pitch`. The table lies in the host's memory.
  double* const* scattered = nullptr;

  constexpr double* plane(Index x) const {
    return scattered != nullptr ? scattered[x] : data + (x - first_plane) * pitch;
  }
  constexpr Index plane_values() const { return y.size() * z.size(); }
};

using PencilParts = std::span<const PencilPart>;

/// A plane is cut along z into strips, the last perhaps narrower, and holds one strip after another, each as
/// y rows. Strips as wide as the plane give plain rows.
struct PlaneFormat {
  Index strip_width = 1;
  /// The x pass takes this many values from every plane at a time. With 0, planes are not padded.
  Index panel_width = 0;

  /// The distance between planes. At a power of two, their panels would all fall into the same few cache
  /// sets. Padding adds at most 3%.
  constexpr Index pitch(Index plane_values) const {
    const Index lines = ceil_div(plane_values, cache_line_doubles);
    if (panel_width == 0 || lines < 64) return plane_values;
    const Index apart = 2 * panel_width / cache_line_doubles + 1;
    return ((lines | 1) + (lines >= 1024 && (lines | 1) % 1024 < apart ? apart - 1 : 0)) * cache_line_doubles;
  }

  /// Those in strips of full width.
  constexpr Index wide_columns(const PencilPart& part) const {
    return part.z.size() / strip_width * strip_width;
  }
  constexpr Index row_stride(const PencilPart& part, Index column) const {
    return column < wide_columns(part) ? strip_width : part.z.size() - wide_columns(part);
  }
  /// `row` and `column` count from the part's corner.
  constexpr Index position(const PencilPart& part, Index row, Index column) const {
    const Index in_strip = column % strip_width;
    return (column - in_strip) * part.y.size() + row * row_stride(part, column) + in_strip;
  }
  constexpr double* at(const PencilPart& part, Index plane, Index row, Index column) const {
    return part.plane(plane) + position(part, row, column);
  }
};

/// With strips one cache line wide, the y pass reads and writes contiguous memory. A lengthwise pass has the
/// same pitch, and strips as wide as its tiles.
inline constexpr PlaneFormat cpu_format{.strip_width = cache_line_doubles,
                                        .panel_width = 8 * cache_line_doubles};

/// Plain rows, without padding.
inline constexpr PlaneFormat gpu_format{.strip_width = INT32_MAX};

}  // namespace roofbeam::fft
