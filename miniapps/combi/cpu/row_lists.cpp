#include "miniapps/combi/cpu/row_lists.hpp"

namespace roofbeam::combi::cpu {
namespace {

bool is_regular(const AxisPoints& points) {
  const std::span sizes = points.level_sizes();
  if (sizes.size() < 2 || sizes[1] == 0) return false;
  const Index cells = sizes[1] << (sizes.size() - 1);
  if (points.axis().periodic && points.own() == points.axis().whole()) return true;
  return points.size() == cells + 1 && sizes[0] == sizes[1] + 1;
}

Visit moved_by(const Visit& point, Index positions) {
  const int by = to_int(positions);
  return {point.at + by, point.left + by, point.right + by, point.level};
}

}  // namespace

RowLists::RowLists(std::span<const AxisPoints* const> axes, Index run)
    : run_(run), is_regular_(axes.size() == 1 && run == 1 && is_regular(*axes.front())) {
  if (axes.empty()) return;
  points_ = by_level(*axes.front());
  subspace_sizes_.assign(axes.front()->level_sizes().begin(), axes.front()->level_sizes().end());
  children_.reserve(axes.size());
  Index runs = 1;
  for (const AxisPoints* axis : axes) runs *= axis->size();
  for (const AxisPoints* axis : axes.subspan(1)) {
    const std::vector<Visit> visits = by_level(*axis);
    const Index inners = std::ssize(points_);
    extend_along(*axis, visits);
    std::vector<Visit>& children = children_.emplace_back();
    for (const Visit& child : std::span(visits).subspan(axis->level_sizes().front())) {
      for (Index start = 0; start < runs / inners; start += axis->size())
        children.push_back(moved_by(child, start));
    }
    if (!children.empty()) across_.push_back({children, inners * run});
  }
}

void RowLists::extend_along(const AxisPoints& axis, std::span<const Visit> visits) {
  const std::vector<Visit> inner_points = std::exchange(points_, {});
  const std::vector<Index> inner_sizes = std::exchange(subspace_sizes_, {});
  points_.reserve(inner_points.size() * visits.size());
  for (const Index level_size : axis.level_sizes()) {
    std::span rest = inner_points;
    for (const Index inner_size : inner_sizes) {
      for (const Visit& outer : visits.first(level_size)) {
        for (const Visit& inner : rest.first(inner_size))
          points_.push_back(moved_by(inner, outer.at * std::ssize(inner_points)));
      }
      subspace_sizes_.push_back(level_size * inner_size);
      rest = rest.subspan(inner_size);
    }
    visits = visits.subspan(level_size);
  }
}

}  // namespace roofbeam::combi::cpu
