#include "miniapps/combi/cpu/visits.hpp"

#include <bit>
#include <utility>

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi::cpu {
namespace {

/// The indices under a point's hat.
Range support(const AxisPoints& points, const Visit& point) {
  const AxisLevels& axis = points.axis();
  const Index at = points.index(point.at);
  const Index reach = axis.reach(axis.coarsest + point.level);
  return {std::max<Index>(0, at - reach),
          at == 0 && axis.periodic ? axis.cells() : std::min(axis.cells(), at + reach)};
}

Index power_of_two_within(Index number) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(1, number))));
}

}  // namespace

std::vector<Visit> by_level(const AxisPoints& points) {
  const AxisLevels& axis = points.axis();
  std::vector<Visit> visits;
  visits.reserve(points.size());
  for (int level = axis.coarsest; level < points.levels().end; ++level) {
    const Range numbers = axis.held(points.own(), level);
    for (Index number = numbers.begin; number < numbers.end; ++number) {
      const Index at = axis.index(level, number);
      const Index reach = level == axis.coarsest ? 0 : axis.reach(level);
      // Past the end of a whole periodic axis lies its start.
      visits.push_back({to_int(points.position(at)), to_int(points.position(at - reach)),
                        to_int(points.position(at + reach) % points.size()), level - axis.coarsest,
                        to_int(number - numbers.begin)});
    }
  }
  return visits;
}

std::vector<Visit> children_first(const AxisPoints& points) {
  const std::vector<Visit> all = by_level(points);
  const auto order = [&](const Visit& point) {
    return std::array<Index, 3>{support(points, point).end, -point.level, point.at};
  };
  std::vector<Visit> visits(all.begin(), all.begin() + points.level_sizes().front());
  std::ranges::sort(visits, {}, order);
  // Each finer level is in order already.
  for (const Index size : points.level_sizes().subspan(1)) {
    const std::vector<Visit> coarser = std::exchange(visits, std::vector<Visit>(visits.size() + size));
    std::ranges::merge(coarser, std::span(all).subspan(coarser.size(), size), visits.begin(), {}, order,
                       order);
  }
  return visits;
}

SliceTurns::SliceTurns(Range own, int threads, Index tiles)
    : tile_cells_(power_of_two_within(own.size() / std::max<Index>(1, tiles))) {
  const Index grain = power_of_two_within(own.size() / (Index{4} * threads));
  for (int thread = 1; thread < threads; ++thread)
    cuts_.push_back((share(own, threads, thread).begin + grain / 2) / grain * grain);
}

SliceTurn SliceTurns::of(const AxisPoints& points, const Visit& point) const {
  const Range hat = support(points, point);
  const auto stretch = std::ranges::upper_bound(cuts_, hat.begin);
  if (stretch == cuts_.end() || *stretch >= hat.end)
    return {0, stretch - cuts_.begin(), (hat.end - 1) / tile_cells_};
  return {1 + highest_level - point.level, points.index(point.at)};
}

}  // namespace roofbeam::combi::cpu
