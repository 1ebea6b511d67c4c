#pragma once

// One axis of a scheme. A point's index is its place on the finest level, so it is the same on every grid.
// The coarsest level holds all points down from it, and each finer level the points between those before.
// Within a level, points have numbers from zero.

#include <bit>

#include "common/parallel/box.hpp"

namespace roofbeam::combi {

struct AxisLevels {
  int coarsest = 0;
  int finest = 0;
  bool periodic = false;

  Index cells() const { return Index{1} << finest; }
  Range whole() const { return {0, cells() + (periodic ? 0 : 1)}; }
  /// From a point of this level to its parents, and so half the width of its hat.
  Index reach(int level) const { return Index{1} << (finest - level); }
  Index index(int level, Index number) const {
    return level == coarsest ? number * reach(level) : (2 * number + 1) * reach(level);
  }
  int level_of(Index at) const {
    return std::max(coarsest, finest - std::countr_zero(static_cast<std::uint64_t>(at)));
  }

  /// The indices of one of some parts. Cuts depend on no level, and those of a divisor are among them.
  Range part(Index parts, Index which) const {
    return {ceil_div(which * cells(), parts),
            which + 1 == parts ? whole().end : ceil_div((which + 1) * cells(), parts)};
  }
  /// A periodic axis has its first point again at the end, for those who hold only a part.
  Index wrapped(Index at) const { return periodic ? (at + cells()) % cells() : at; }
  Index owner(Index parts, Index at) const { return std::min(parts - 1, wrapped(at) * parts / cells()); }

  /// The numbers of a level's points among these indices.
  Range within(Range indices, int level) const {
    const Index step = index(level, 1) - index(level, 0);
    return {ceil_div(indices.begin - index(level, 0), step), ceil_div(indices.end - index(level, 0), step)};
  }
  /// The numbers of those whose hats reach into the part. Beside its own points they are its ghosts, and with
  /// each point they include its parents.
  Range held(Range own, int level) const {
    if (own.empty()) return {};
    const Index end = own == whole() ? own.end : std::min(cells() + 1, own.end + reach(level));
    return within({std::max<Index>(0, own.begin - reach(level) + 1), end}, level);
  }
  /// How many points the part holds of a grid.
  Index held_up_to(Range own, int level) const {
    Index points = 0;
    for (int each = coarsest; each <= level; ++each) points += held(own, each).size();
    return points;
  }
};

}  // namespace roofbeam::combi
