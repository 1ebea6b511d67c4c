#include "miniapps/mg/plan/tiling.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// Seams between slabs of so many planes cost little. More slabs keep more threads near their pages.
constexpr Index thick_slab = 64;
/// About how much longer a pass takes if its steps do not share the cache.
constexpr Index cost_of_single_steps = 2;

}  // namespace

Tiling::Tiling(const Shape& cells, Index lag, int threads) : cells_(cells), lag_(lag) {
  const int wanted = threads_for(volume(cells), threads);
  if (wanted == 1) return;
  cut(wanted);
  if (lag == 0 || team() == wanted) return;
  const Tiling of_steps(cells, 0, threads);
  if (cost_of_single_steps * of_steps.longest_share() > longest_share()) return;
  *this = of_steps;
  forgone_lag_ = lag;
}

/// So that the seams at the two sides of a tile do not meet, and otherwise for the least work on a thread.
void Tiling::cut(int threads) {
  const Index narrowest = lag_ > 0 ? 2 * lag_ + 2 : 1;
  const auto most_along = [&](int axis, Index sharers) {
    return std::clamp<Index>(with_ends(axis) / narrowest, 1, sharers);
  };
  const auto cost_of = [&](const Counts& tiles) { return largest_tile(tiles, lag_ + 1); };
  const Index most_slabs = most_along(0, threads);
  const Index fewest_slabs = std::clamp<Index>(cells_[0] / thick_slab, 1, most_slabs);
  for (Index slabs = most_slabs; slabs >= fewest_slabs; --slabs) {
    const Counts tiles{slabs, most_along(1, threads / slabs)};
    if (cost_of(tiles) < cost_of(tiles_)) tiles_ = tiles;
  }
}

/// In rows, if a seam adds so many to a side.
Index Tiling::largest_tile(const Counts& tiles, Index seam) const {
  const auto side = [&](int axis) {
    return tiles[axis] > 1 ? ceil_div(with_ends(axis), tiles[axis]) + seam : cells_[axis];
  };
  return side(0) * side(1);
}

/// An outer tile leaves nothing to a seam at its outer side, and may have ghosts there, so it is narrower.
Range Tiling::part_along(int axis, Index number, Range own, Range all) const {
  const Range wide{std::min(all.begin, own.begin - lag_ / 2), std::max(all.end, own.end + lag_ / 2)};
  return common_part(all, share(wide, tiles_[axis], number));
}

Index Tiling::strips(Index strip_rows) const {
  // Between two seams, a tile is on average narrower by the lag.
  const Index rows = columns() > 1 ? ceil_div(cells_[1], columns()) - lag_ : cells_[1];
  return std::max<Index>(1, ceil_div(rows, strip_rows));
}

Index Tiling::meetings() const {
  if (team() == 1) return 0;
  return 1 + forgone_lag_ + (has_seams() ? (slabs() > 1 ? 1 : 0) + (columns() > 1 ? 1 : 0) : 0);
}

}  // namespace roofbeam::mg
