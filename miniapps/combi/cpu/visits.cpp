#include "miniapps/combi/cpu/visits.hpp"

#include <bit>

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

}  // namespace

bool is_regular(const AxisPoints& points) {
  const std::span sizes = points.level_sizes();
  if (sizes.size() < 2 || points.size() > longest_regular_row || sizes[1] == 0) return false;
  const Index cells = sizes[1] << (sizes.size() - 1);
  if (points.axis().periodic && points.own() == points.axis().whole()) return true;
  return points.size() == cells + 1 && sizes[0] == sizes[1] + 1;
}

std::vector<Visit> by_level(const AxisPoints& points) {
  const AxisLevels& axis = points.axis();
  std::vector<Visit> visits;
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

/// Each thread takes a stretch. The few hats across two stretches follow, level by level.
Waves children_first(const AxisPoints& points, int threads) {
  std::vector<Visit> visits = by_level(points);
  std::ranges::sort(visits, {}, [&](const Visit& point) {
    return std::array<Index, 3>{support(points, point).end, -point.level, point.at};
  });
  const auto grain = static_cast<Index>(std::bit_floor(
      static_cast<std::uint64_t>(std::max<Index>(1, points.own().size() / (Index{4} * threads)))));
  std::vector<Index> cuts;
  for (int thread = 1; thread < threads; ++thread)
    cuts.push_back((share(points.own(), threads, thread).begin + grain / 2) / grain * grain);
  Waves waves(points.levels().size() + 1);
  waves.front().resize(threads);
  for (const Visit& point : visits) {
    const Range hat = support(points, point);
    const auto stretch = std::ranges::upper_bound(cuts, hat.begin);
    if (stretch == cuts.end() || *stretch >= hat.end) {
      waves.front()[stretch - cuts.begin()].push_back(point);
    } else {
      waves[points.levels().size() - point.level].push_back({point});
    }
  }
  std::erase_if(waves, [](const auto& wave) { return wave.empty(); });
  return waves;
}

}  // namespace roofbeam::combi::cpu
