#pragma once

#include <vector>

#include "miniapps/combi/kernels/kernels.hpp"
#include "miniapps/combi/plan/axis.hpp"

namespace roofbeam::combi {

/// The points that a rank holds along one axis, of a run of levels, in rising order.
class AxisPoints {
 public:
  AxisPoints(const Axis& axis, Range own, Range levels, bool with_ghosts);

  Index size() const { return std::ssize(indices_); }
  Range levels() const { return levels_; }
  Index index(Index position) const { return indices_[position]; }
  double coordinate(Index position) const {
    return static_cast<double>(index(position)) / static_cast<double>(axis_.cells());
  }
  /// Of the first point from this index on.
  Index position(Index index) const { return std::ranges::lower_bound(indices_, index) - indices_.begin(); }
  Range positions(Range indices) const { return {position(indices.begin), position(indices.end)}; }

  // The rest is for a grid's points, whose levels start at the coarsest.

  std::span<const Index> level_sizes() const { return level_sizes_; }
  /// As a `Layer` may be.
  bool is_regular() const;
  std::vector<Visit> by_level() const;
  /// In an order that returns to parents soon.
  std::vector<Visit> children_first() const;
  /// The same in waves, each of a few lists that threads can take at once.
  std::vector<std::vector<std::vector<Visit>>> waves(int threads) const;

 private:
  /// The indices under a point's hat.
  Range support(const Visit& point) const;

  Axis axis_;
  Range own_;
  Range levels_;
  std::vector<int> indices_;
  std::vector<Index> level_sizes_;
};

/// The indices of the ghosts of a part, in a run of levels.
std::vector<Index> ghosts_of(const Axis& axis, Range own, Range levels);

}  // namespace roofbeam::combi
