#include "miniapps/combi/cpu/visits.hpp"

#include <utility>

namespace roofbeam::combi::cpu {

Visit visit_at(const AxisPoints& points, Index index) {
  const AxisLevels& axis = points.axis();
  const int level = axis.level_of(index);
  const Index reach = level == axis.coarsest ? 0 : axis.reach(level);
  const Index number = index >> (axis.finest - level + (level == axis.coarsest ? 0 : 1));
  // Past the end of a whole periodic axis lies its start.
  return {to_int(points.position(index)), to_int(points.position(index - reach)),
          to_int(points.position(index + reach) % points.size()), level - axis.coarsest,
          to_int(number - points.first_number(level))};
}

Range support(const AxisPoints& points, const Visit& point) {
  const AxisLevels& axis = points.axis();
  const Index at = points.index(point.at);
  const Index reach = axis.reach(axis.coarsest + point.level);
  return {std::max<Index>(0, at - reach),
          at == 0 && axis.periodic ? axis.cells() : std::min(axis.cells(), at + reach)};
}

std::vector<Visit> by_level(const AxisPoints& points) {
  const AxisLevels& axis = points.axis();
  std::vector<Visit> visits;
  visits.reserve(points.size());
  for (int level = axis.coarsest; level < points.levels().end; ++level) {
    const Range numbers = axis.held(points.own(), level);
    for (Index number = numbers.begin; number < numbers.end; ++number)
      visits.push_back(visit_at(points, axis.index(level, number)));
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

CutAxis::CutAxis(const AxisPoints& points, std::span<const Visit> visits, Index spacing) : points_(points) {
  for (const Visit& point : visits) {
    const bool is_cut = (points.index(point.at) & (spacing - 1)) == 0;
    (is_cut ? cuts_ : stretches_).push_back(point);
    if (is_cut && point.level > 0) cuts_with_parents_.push_back(point);
  }
  // The others follow each other task by task already, since no hat of theirs leaves its task.
  std::ranges::sort(cuts_, {}, &Visit::at);
}

std::span<const Visit> CutAxis::visits_of(const SweepTask& task) const {
  std::span<const Visit> visits = stretches_;
  if (task.kind == SweepTask::Kind::cut) visits = cuts_;
  if (task.kind == SweepTask::Kind::parents) visits = cuts_with_parents_;
  const auto first_from = [&](Index index) {
    return std::ranges::partition_point(visits,
                                        [&](const Visit& point) { return points_.index(point.at) < index; });
  };
  return {first_from(task.indices.begin), first_from(task.indices.end)};
}

}  // namespace roofbeam::combi::cpu
