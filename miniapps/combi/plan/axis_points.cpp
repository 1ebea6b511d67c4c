#include "miniapps/combi/plan/axis_points.hpp"

#include <bit>

namespace roofbeam::combi {

AxisPoints::AxisPoints(const AxisLevels& axis, Range own, Range levels, bool with_ghosts)
    : axis_(axis), own_(own), levels_(levels) {
  for (int level = to_int(levels.begin); level < levels.end; ++level) {
    const Range numbers = with_ghosts ? axis.held(own, level) : axis.within(own, level);
    level_sizes_.push_back(numbers.size());
    for (Index number = numbers.begin; number < numbers.end; ++number)
      indices_.push_back(to_int(axis.index(level, number)));
    std::ranges::inplace_merge(indices_, indices_.end() - level_sizes_.back());
  }
  const Range even = positions(own);
  if (even.size() < 2) return;
  first_even_ = even.begin;
  spacing_bits_ = std::countr_zero(static_cast<unsigned>(indices_[even.begin + 1] - indices_[even.begin]));
  even_indices_ = {index(even.begin), index(even.end - 1) + 1};
}

std::vector<Index> ghosts_of(const AxisLevels& axis, Range own, Range levels) {
  std::vector<Index> ghosts;
  for (int level = to_int(levels.begin); level < levels.end && !own.empty(); ++level) {
    const Range held = axis.held(own, level);
    const Range inside = axis.within(own, level);
    for (const Range numbers : {Range{held.begin, inside.begin}, Range{inside.end, held.end}}) {
      for (Index number = numbers.begin; number < numbers.end; ++number)
        ghosts.push_back(axis.index(level, number));
    }
  }
  return ghosts;
}

}  // namespace roofbeam::combi
