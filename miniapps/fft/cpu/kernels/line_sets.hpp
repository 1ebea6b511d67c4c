#pragma once

// Where the lines of each pass lie. `move<How>(tile, lines)` moves at most a tile's worth of them.

#include "miniapps/fft/cpu/kernels/tile_moves.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

ROOFBEAM_INLINE Index line_in_lane(Range lines, Index lane) {
  return std::min(lines.begin + lane, lines.end - 1);
}

/// The z lines of f or u.
struct FieldLines {
  const AxisTransform& axis;
  double* data;
  Residence residence;

  /// A tile of lines up to this long is streamed as one piece.
  static constexpr Index short_line = 128;

  template <Move How>
  void move(Tile& tile, Range lines) const {
    double* const first = data + lines.begin * axis.cells;
    if (How == Move::stream && axis.cells <= short_line) {
      alignas(64) std::array<double, width * short_line> buffer;  // NOLINT(*-member-init): written first
      move_from<Move::out>(buffer.data(), tile, lines.size());
      stream_piece(buffer.data(), lines.size() * axis.cells, first, true, true);
    } else {
      move_from<How>(first, tile, lines.size());
    }
  }

  template <Move How>
  void move_from(double* first, Tile& tile, Index count) const {
    Starts starts{};
    for (Index lane = 0; lane < width; ++lane)
      starts[lane] = first + line_in_lane({0, count}, lane) * axis.cells;
    move_contiguous<How>(tile, order_of_cells(axis), axis.cells, starts);
  }

  /// The cache lines at the ends of a piece are not streamed, and a store that missed them would hold up the
  /// rest.
  void prefetch_ends(Range lines) const {
    const Index piece = axis.cells <= short_line ? lines.size() * axis.cells : axis.cells;
    const Index tail = axis.cells <= short_line ? 0 : piece % strip_width;
    for (Index at = lines.begin * axis.cells; at < lines.end * axis.cells; at += piece) {
      if (!starts_cache_line(data + at)) prefetch(data + at);
      if (tail > 0) prefetch(data + at + piece - tail);
      if (!starts_cache_line(data + at + piece)) prefetch(data + at + piece - 1);
    }
  }
};

/// The z lines of parts that each hold part of z's modes.
struct ZLines {
  PencilParts parts;
  Residence residence;

  template <Move How>
  void move(Tile& tile, Range lines) const {
    const Index rows_per_plane = parts.front().y.size();
    std::array<Index, width> planes{};
    std::array<Index, width> rows{};
    Index plane = lines.begin / rows_per_plane;
    Index row = lines.begin % rows_per_plane;
    for (Index lane = 0; lane < width; ++lane) {
      planes[lane] = plane;
      rows[lane] = row;
      if (lane + 1 < lines.size() && ++row == rows_per_plane) {
        row = 0;
        ++plane;
      }
    }
    for (const PencilPart& part : parts) {
      const RowOrder modes = RowOrder{}.after(part.z.begin);
      const Index wide = cpu_format.wide_columns(part);
      Starts starts{};
      if (wide > 0) {
        for (Index lane = 0; lane < width; ++lane)
          starts[lane] = cpu_format.at(part, planes[lane], rows[lane], 0);
        move_along<How>(tile, modes, wide / strip_width, starts, strip_width * rows_per_plane);
      }
      if (wide < part.z.size()) {
        for (Index lane = 0; lane < width; ++lane)
          starts[lane] = cpu_format.at(part, planes[lane], rows[lane], wide);
        move_singly<How>(tile, modes.after(wide), part.z.size() - wide, starts, same_strides(1));
      }
    }
  }
};

/// The y lines of parts that each hold part of y. Those of all the planes' wide strips count first, so
/// that only the lines of narrow strips move singly.
struct YLines {
  RowOrder rows;
  PencilParts parts;
  Range planes;
  Residence residence;

  struct Place {
    Index plane;
    Index column;
  };

  Index wide_lines() const { return planes.size() * cpu_format.wide_columns(parts.front()); }

  Place place_of(Index line) const {
    const Index wide = cpu_format.wide_columns(parts.front());
    if (line < wide_lines()) return {planes.begin + line / wide, line % wide};
    const Index narrow = parts.front().z.size() - wide;
    return {planes.begin + (line - wide_lines()) / narrow, wide + (line - wide_lines()) % narrow};
  }

  template <Move How>
  void move(Tile& tile, Range lines) const {
    if (lines.end <= wide_lines()) {
      const Place first = place_of(lines.begin);
      const Place second = place_of(lines.end - lanes);
      for (const PencilPart& part : parts) {
        move_across<How>(tile, rows.after(part.y.begin), part.y.size(),
                         cpu_format.at(part, first.plane, 0, first.column),
                         cpu_format.at(part, second.plane, 0, second.column));
      }
    } else if constexpr (How != Move::peek) {
      move_narrow<How>(tile, lines);
    }
  }

  template <Move How>
  void move_narrow(Tile& tile, Range lines) const {
    std::array<Place, width> places{};
    for (Index lane = 0; lane < width; ++lane) places[lane] = place_of(line_in_lane(lines, lane));
    for (const PencilPart& part : parts) {
      Starts starts{};
      Strides strides{};
      for (Index lane = 0; lane < width; ++lane) {
        starts[lane] = cpu_format.at(part, places[lane].plane, 0, places[lane].column);
        strides[lane] = cpu_format.row_stride(part, places[lane].column);
      }
      move_singly<How>(tile, rows.after(part.y.begin), part.y.size(), starts, strides);
    }
  }
};

/// The x lines of the x pencil.
struct XLines {
  const AxisTransform& axis;
  PencilPart part;

  template <Move How>
  void move(Tile& tile, Range lines) const {
    if (lines.size() < width) {
      move_few<How>(tile, lines);
      return;
    }
    const PencilPart planes = part;  // Copies stay in registers.
    double* const rows = tile.rows;
    RowOrder order = order_of_cells(axis);
    for (Index x = 0, cells = axis.cells; x < cells; ++x) {
      double* const row = rows + order.take();
      double* const cell = planes.plane(x) + lines.begin;
      store_row(How == Move::in ? row : cell, load_row(How == Move::in ? cell : row));
    }
  }

  template <Move How>
  void move_few(Tile& tile, Range lines) const {
    RowOrder order = order_of_cells(axis);
    for (Index x = 0; x < axis.cells; ++x) {
      double* const row = tile.rows + order.take();
      double* const cells = part.plane(x);
      for (Index lane = 0; lane < width; ++lane) {
        if constexpr (How == Move::in) row[lane] = cells[line_in_lane(lines, lane)];
        if constexpr (How == Move::out) cells[line_in_lane(lines, lane)] = row[lane];
      }
    }
  }

  /// For `Tile::cells`.
  void list_planes(Tile& tile) const {
    const RadixStage& stage = axis.stages.front();
    for (Index j = 0; j < stage.span; ++j) {
      for (Index r = 0; r < stage.radix; ++r)
        tile.planes[j * stage.radix + r] = part.plane(axis.cell_in_row(j + r * stage.span));
    }
  }
};

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
