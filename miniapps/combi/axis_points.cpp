#include "miniapps/combi/axis_points.hpp"

#include <bit>

namespace roofbeam::combi {

AxisPoints::AxisPoints(const Axis& axis, Range own, Range levels, bool with_ghosts)
    : axis_(axis), own_(own), levels_(levels) {
  for (int level = to_int(levels.begin); level < levels.end; ++level) {
    const Range numbers = with_ghosts ? axis.held(own, level) : axis.within(own, level);
    level_sizes_.push_back(numbers.size());
    for (Index number = numbers.begin; number < numbers.end; ++number)
      indices_.push_back(to_int(axis.index(level, number)));
  }
  std::ranges::sort(indices_);
}

bool AxisPoints::is_regular() const {
  if (levels_.size() < 2 || size() > longest_regular_row || level_sizes_[1] == 0) return false;
  const Index cells = level_sizes_[1] << (levels_.size() - 1);
  if (axis_.periodic && own_ == axis_.whole()) return true;
  return size() == cells + 1 && level_sizes_[0] == level_sizes_[1] + 1;
}

std::vector<Visit> AxisPoints::by_level() const {
  std::vector<Visit> visits;
  for (int level = axis_.coarsest; level < levels_.end; ++level) {
    const Range numbers = axis_.held(own_, level);
    for (Index number = numbers.begin; number < numbers.end; ++number) {
      const Index at = axis_.index(level, number);
      const Index reach = level == axis_.coarsest ? 0 : axis_.reach(level);
      // Past the end of a whole periodic axis lies its start.
      visits.push_back({to_int(position(at)), to_int(position(at - reach)),
                        to_int(position(at + reach) % size()), level - axis_.coarsest,
                        to_int(number - numbers.begin)});
    }
  }
  return visits;
}

Range AxisPoints::support(const Visit& point) const {
  const Index at = index(point.at);
  const Index reach = axis_.reach(axis_.coarsest + point.level);
  return {std::max<Index>(0, at - reach),
          at == 0 && axis_.periodic ? axis_.cells() : std::min(axis_.cells(), at + reach)};
}

std::vector<Visit> AxisPoints::children_first() const {
  std::vector<Visit> visits = by_level();
  std::ranges::sort(visits, {}, [&](const Visit& point) {
    return std::array<Index, 3>{support(point).end, -point.level, point.at};
  });
  return visits;
}

/// Each thread takes a stretch. The few hats across two stretches follow, level by level.
std::vector<std::vector<std::vector<Visit>>> AxisPoints::waves(int threads) const {
  const auto grain = static_cast<Index>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(1, own_.size() / (Index{4} * threads)))));
  std::vector<Index> cuts;
  for (int thread = 1; thread < threads; ++thread)
    cuts.push_back((share(own_, threads, thread).begin + grain / 2) / grain * grain);
  std::vector<std::vector<std::vector<Visit>>> all(levels_.size() + 1);
  all.front().resize(threads);
  for (const Visit& point : children_first()) {
    const auto stretch = std::ranges::upper_bound(cuts, support(point).begin);
    if (stretch == cuts.end() || *stretch >= support(point).end) {
      all.front()[stretch - cuts.begin()].push_back(point);
    } else {
      all[levels_.size() - point.level].push_back({point});
    }
  }
  std::erase_if(all, [](const auto& wave) { return wave.empty(); });
  return all;
}

std::vector<Index> ghosts_of(const Axis& axis, Range own, Range levels) {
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
