#pragma once

// Where a rank's values on one level lie, with their ghosts. Cells go by their indices in the whole grid,
// which run on past the ends of a periodic axis.
//
// A row holds its cells of even z and then those of odd z. The cells of one colour are then contiguous, and
// so are all their neighbours, which lets a red-black sweep use every lane of a vector. Whatever lies beyond
// the stored cells is zero, and walls act through the diagonal, so no kernel has a case for the boundary.

#include "common/parallel/box.hpp"

namespace roofbeam::mg {

inline constexpr Index single_bytes = sizeof(float);

/// Rounds down, also below zero.
constexpr Index half_of(Index z) { return z >> 1; }

struct FieldLayout {
  FieldLayout() = default;
  /// `stored` is `owned` with its ghosts. If it is empty, so is the layout. Values of `value_bytes` or more
  /// start each half row on a cache line.
  FieldLayout(const Box& owned_cells, const Box& stored_cells, Index value_bytes);

  /// Where a row's even half starts.
  Index row(Index x, Index y) const { return origin + x * plane_pitch + y * row_pitch; }
  /// A cell's place in its row.
  Index lane(Index z) const { return (z & 1) * half_pitch + half_of(z) - first_pair; }
  /// The places within each half that hold these cells.
  Range pairs(Range z) const { return {half_of(z.begin) - first_pair, half_of(z.end + 1) - first_pair}; }

  Box owned;
  Box stored;
  Index first_pair = 0;  ///< Half the z of the first place in each half.
  Index half_pitch = 0;  ///< From the even half to the odd one, which may be shorter.
  Index row_pitch = 0;
  Index plane_pitch = 0;
  Index origin = 0;
  Index size = 0;
};

inline FieldLayout::FieldLayout(const Box& owned_cells, const Box& stored_cells, Index value_bytes)
    : owned(owned_cells), stored(stored_cells) {
  if (volume(stored) == 0) return;
  const Index line = cache_line_doubles * double_bytes / value_bytes;
  first_pair = half_of(stored[2].begin);
  // The even half ends in at least one zero, which is the neighbour of both ends of the row.
  half_pitch = round_up(pairs(stored[2]).end + 1, line);
  row_pitch = half_pitch + round_up(pairs(stored[2]).end, line);
  // Rows of zeros would be most of a flat field, so there the planes share them.
  const Index flat_rows = stored[0].size() > 1 ? 2 : 1;
  plane_pitch = (stored[1].size() > 1 ? stored[1].size() + 2 : flat_rows) * row_pitch;
  origin = line - (stored[0].begin - 1) * plane_pitch - (stored[1].begin - 1) * row_pitch;
  size = (stored[0].size() + 1) * plane_pitch + (stored[1].size() + 2) * row_pitch + 2 * line;
}

constexpr Shape next_to(Shape cell, int axis, Index side) {
  cell[axis] += side;
  return cell;
}

/// Calls `visit(cell)` in C order. For set-up and checks, not for kernels.
template <class Visit>
void for_each_cell(const Box& box, Visit visit) {
  for (Index x = box[0].begin; x < box[0].end; ++x) {
    for (Index y = box[1].begin; y < box[1].end; ++y) {
      for (Index z = box[2].begin; z < box[2].end; ++z) visit(Shape{x, y, z});
    }
  }
}

}  // namespace roofbeam::mg
