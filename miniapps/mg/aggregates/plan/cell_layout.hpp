#pragma once

// Where a rank stores the finest level, the only one that is a grid.
//
// The cells and one layer of ghosts have places in C order. Every stride is odd, so the parity of a place is
// the colour of its cell, and a sweep is one flat loop whatever the shape. Doubles lie at their places.
// Floats lie in one array for each colour, at half their places.
//
// Two colours cannot alternate around an odd ring. Its closing link is therefore cut into two of twice the
// conductance, with a *bridge* between them: a node without a source, which changes no cell's value. In the
// arrays of doubles, its place holds a ghost of the cell beyond it.

#include "miniapps/mg/aggregates/plan/border.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg::aggregates {

/// Sweeps and their sums go by so many floats of a colour, wherever the threads' shares are cut.
inline constexpr Index chunk_floats = 512;

/// One axis of a rank's box. Pairs are for its low and its high end.
struct CellAxis {
  Index cells = 0;
  double coupling = 0;            ///< A link conducts this, over the sum of its two cells' 1 / k.
  std::array<double, 2> walls{};  ///< Times the last cell's k, the conductance to a Dirichlet wall.
  std::array<int, 2> peers{no_rank, no_rank};
  std::array<bool, 2> bridged{};  ///< The bridge itself belongs to the rank whose high end it is.
  Index stride = 1;
  Index callers_stride = 1;

  Index nodes() const { return cells + (bridged[1] ? 1 : 0); }
  bool has_ghosts() const { return peers[0] != no_rank || peers[1] != no_rank; }
  /// Whether a cell is linked to its neighbour on that side.
  bool continues(Index cell, int side) const {
    return peers[side] != no_rank || cell != (side == 0 ? 0 : cells - 1);
  }
  double wall_at(Index cell) const { return (cell == 0 ? walls[0] : 0) + (cell == cells - 1 ? walls[1] : 0); }
};

/// In the plan's axes, with cells counted from the rank's first.
struct CellLayout {
  CellLayout(const Plan& plan, const Shape& position);

  Index cells() const { return axes[0].cells * axes[1].cells * axes[2].cells; }
  Index place(const Shape& cell) const {
    return origin + cell[0] * axes[0].stride + cell[1] * axes[1].stride + cell[2];
  }
  /// Compact boxes of cells and bridges, of which those that are close in the list are close in space. No
  /// aggregate spans two, so threads coarsen them apart.
  std::vector<Box> tiles() const;
  /// For the doubles.
  Border border_of_cells() const;
  /// For the floats of one colour.
  Border border_of_colour(int colour) const;

  std::array<CellAxis, 3> axes;
  Index origin = 0;
  Index floats = 0;  ///< Of one colour, in whole chunks.
  Index reach = 0;   ///< No neighbour is farther away in an array of floats.
  bool has_ghosts = false;
};

}  // namespace roofbeam::mg::aggregates
