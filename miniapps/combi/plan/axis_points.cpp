#include "miniapps/combi/plan/axis_points.hpp"

#include <bit>
#include <utility>

namespace roofbeam::combi {

AxisPoints::AxisPoints(const AxisLevels& axis, Range own, Range levels, bool with_ghosts)
    : axis_(axis), own_(own), levels_(levels) {
  for (int level = to_int(levels.begin); level < levels.end; ++level) {
    const Range numbers = with_ghosts ? axis.held(own, level) : axis.within(own, level);
    level_sizes_.push_back(numbers.size());
    first_numbers_.push_back(numbers.begin);
    std::vector<int> of_level(numbers.size());
    for (Index i = 0; i < numbers.size(); ++i) of_level[i] = to_int(axis.index(level, numbers.begin + i));
    const std::vector<int> coarser =
        std::exchange(indices_, std::vector<int>(indices_.size() + of_level.size()));
    std::ranges::merge(coarser, of_level, indices_.begin());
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
