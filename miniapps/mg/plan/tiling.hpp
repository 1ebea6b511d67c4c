#pragma once

// How threads share a pass over a rank's cells: each has one tile of whole rows.
//
// The planes are cut into slabs, and the rows into columns. A slab's tiles go to consecutive threads, which
// are those that first touched its pages.

#include "common/base/thread_bound.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::mg {

/// Waking a thread costs as much as a few thousand cells.
constexpr int threads_for(Index cells, int threads) { return threads_worth_waking(cells, 8000, threads); }

/// A halo's cells take longer each, since many lie in short runs.
constexpr int threads_for_halo(Index cells, int threads) {
  return threads_for(cells, threads) > 1 ? threads_for(3 * cells, threads) : 1;
}

class Tiling {
 public:
  /// The pass's last step trails its first by `lag` rows. It may use so many threads.
  Tiling(const Shape& cells, Index lag, int threads);

  Index slabs() const { return tiles_[0]; }
  Index columns() const { return tiles_[1]; }
  int team() const { return static_cast<int>(slabs() * columns()); }
  /// Between the steps that a thread runs together.
  Index lag() const { return lag_; }
  /// Too few tiles would be wide enough for the lag, so all threads finish each step before the next.
  bool goes_step_by_step() const { return forgone_lag_ > 0; }
  /// Later steps leave out the rows near the edges between tiles, to be done when both sides are ready.
  bool has_seams() const { return lag_ > 0 && team() > 1; }

  /// The planes of a slab (axis 0) or the rows of a column (1), out of `all` that the first step covers. Of
  /// those, the rank has `own`.
  Range part_along(int axis, Index number, Range own, Range all) const;
  /// Into how many strips of about `strip_rows` each tile is cut.
  Index strips(Index strip_rows) const;

  /// The rows of the busiest thread.
  Index longest_share() const { return largest_tile(tiles_, 0); }
  /// About how often a thread waits for others.
  Index meetings() const;

 private:
  using Counts = std::array<Index, 2>;

  void cut(int threads);
  Index with_ends(int axis) const { return cells_[axis] + lag_ / 2 * 2; }
  Index largest_tile(const Counts& tiles, Index seam) const;

  Shape cells_;
  Index lag_;
  Index forgone_lag_ = 0;
  Counts tiles_{1, 1};
};

}  // namespace roofbeam::mg
