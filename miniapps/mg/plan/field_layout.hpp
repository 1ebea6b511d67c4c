#pragma once

// Where a rank's values on one level lie, with their ghosts. Cells go by their indices in the whole grid,
// which run on past the ends of a periodic axis.
//
// A row holds its cells of even z and then those of odd z. The cells of one colour are then contiguous, and
// so are all their neighbours, which lets a red-black sweep use every lane of a vector. Whatever lies beyond
// the stored cells is zero, and walls act through the diagonal, so no kernel has a case for the boundary.

#include "common/parallel/box.hpp"

namespace roofbeam::mg {

/// Rounds down, also below zero.
constexpr Index half_of(Index z) { return z >> 1; }

struct FieldLayout {
  FieldLayout() = default;
  /// `stored` is `owned` with its ghosts. If it is empty, so is the layout.
  FieldLayout(const Box& owned_cells, const Box& stored_cells);

  /// Where a row's even half starts.
  Index row(Index x, Index y) const { return origin + x * plane_pitch + y * row_pitch; }
  /// A cell's place in its row.
  Index lane(Index z) const { return (z & 1) * half_pitch + half_of(z) - first_pair; }
  /// The places within each half that hold these cells.
  Range pairs(Range z) const { return {half_of(z.begin) - first_pair, half_of(z.end + 1) - first_pair}; }

  Box owned;
  Box stored;
  Index first_pair = 0;  ///< Half the z of the first place in each half.
  Index half_pitch = 0;
  Index row_pitch = 0;
  Index plane_pitch = 0;
  Index origin = 0;
  Index size = 0;
};

inline FieldLayout::FieldLayout(const Box& owned_cells, const Box& stored_cells)
    : owned(owned_cells), stored(stored_cells) {
  if (volume(stored) == 0) return;
  // The first owned cell starts a cache line, and each half ends in at least one zero.
  const Index ghosts = half_of(owned[2].begin) - half_of(stored[2].begin);
  first_pair = half_of(owned[2].begin) - round_up(ghosts, cache_line_doubles);
  half_pitch = round_up(pairs(stored[2]).end + 1, cache_line_doubles);
  row_pitch = 2 * half_pitch;
  // Rows of zeros would be most of a flat field, so there the planes share them.
  const Index flat_rows = stored[0].size() > 1 ? 2 : 1;
  plane_pitch = (stored[1].size() > 1 ? stored[1].size() + 2 : flat_rows) * row_pitch;
  origin = cache_line_doubles - (stored[0].begin - 1) * plane_pitch - (stored[1].begin - 1) * row_pitch;
  size = (stored[0].size() + 1) * plane_pitch + (stored[1].size() + 2) * row_pitch + 2 * cache_line_doubles;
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
