#pragma once

#include <span>
#include <vector>

#include "miniapps/combi/plan/axis.hpp"

namespace roofbeam::combi {

/// The points that a rank holds along one axis, in rising order: of one level, or of all up to one.
class AxisPoints {
 public:
  AxisPoints(const AxisLevels& axis, Range own, Range levels, bool with_ghosts);

  const AxisLevels& axis() const { return axis_; }
  Range own() const { return own_; }
  Index size() const { return std::ssize(indices_); }
  Range levels() const { return levels_; }
  Index index(Index position) const { return indices_[position]; }
  double coordinate(Index position) const { return static_cast<double>(index(position)) * cell_width_; }
  /// Of the first point from this index on.
  Index position(Index index) const {
    if (index >= even_indices_.begin && index < even_indices_.end)
      return first_even_ + ((index - even_indices_.begin + (Index{1} << spacing_bits_) - 1) >> spacing_bits_);
    return std::ranges::lower_bound(indices_, index) - indices_.begin();
  }
  Range positions(Range indices) const { return {position(indices.begin), position(indices.end)}; }
  /// The number of the first point of a level.
  Index first_number(int level) const { return first_numbers_[level - levels_.begin]; }
  std::span<const Index> level_sizes() const { return level_sizes_; }

 private:
  AxisLevels axis_;
  double cell_width_ = 1 / static_cast<double>(axis_.cells());
  Range own_;
  Range levels_;
  std::vector<int> indices_;
  std::vector<Index> level_sizes_;
  std::vector<Index> first_numbers_;
  /// The rank's own points are evenly spaced, so finding one takes no search.
  Range even_indices_;
  Index first_even_ = 0;
  int spacing_bits_ = 0;
};

/// The indices of the ghosts of a part, in a run of levels.
std::vector<Index> ghosts_of(const AxisLevels& axis, Range own, Range levels);

}  // namespace roofbeam::combi
