#pragma once

#include <span>
#include <vector>

#include "miniapps/combi/plan/axis.hpp"

namespace roofbeam::combi {

/// The points that a rank holds along one axis, of a run of levels, in rising order.
class AxisPoints {
 public:
  AxisPoints(const AxisLevels& axis, Range own, Range levels, bool with_ghosts);

  const AxisLevels& axis() const { return axis_; }
  Range own() const { return own_; }
  Index size() const { return std::ssize(indices_); }
  Range levels() const { return levels_; }
  Index index(Index position) const { return indices_[position]; }
  double coordinate(Index position) const {
    return static_cast<double>(index(position)) / static_cast<double>(axis_.cells());
  }
  /// Of the first point from this index on.
  Index position(Index index) const { return std::ranges::lower_bound(indices_, index) - indices_.begin(); }
  Range positions(Range indices) const { return {position(indices.begin), position(indices.end)}; }
  std::span<const Index> level_sizes() const { return level_sizes_; }

 private:
  AxisLevels axis_;
  Range own_;
  Range levels_;
  std::vector<int> indices_;
  std::vector<Index> level_sizes_;
};

/// The indices of the ghosts of a part, in a run of levels.
std::vector<Index> ghosts_of(const AxisLevels& axis, Range own, Range levels);

}  // namespace roofbeam::combi
