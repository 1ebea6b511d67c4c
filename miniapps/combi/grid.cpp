#include "miniapps/combi/grid.hpp"

#include <fmt/format.h>

#include "common/parallel/loops.hpp"

namespace roofbeam::combi {

Grid::Grid(FieldPart field, const Seat& seat, Channel& channel, TaskGuard& guard)
    : field_(std::move(field)),
      seat_(seat),
      portion_(seat.portion()),
      channel_(channel),
      guard_(guard),
      faces_(field_.points.size()) {}

Range Grid::own_points(int axis) const {
  const Index step = seat_.scheme.axes()[axis].reach(level()[axis]);
  return {ceil_div(portion_[axis].begin, step), ceil_div(portion_[axis].end, step)};
}

void Grid::fill(const std::function<double(std::span<const double>)>& value_at) {
  const std::vector<int>& order = *field_.order;
  constexpr Index values_for_a_thread = 64;  // The function may be slow.
  share_among_threads(field_.size, values_for_a_thread, [&](Range part, int /*thread*/) {
    std::array<Index, most_dimensions> at{};
    std::array<double, most_dimensions> point{};
    for (const int axis : order) {
      at[axis] = part.begin / field_.strides[axis] % field_.points[axis]->size();
      point[axis] = field_.points[axis]->coordinate(at[axis]);
    }
    for (Index i = part.begin; i < part.end; ++i) {
      field_.values[i] = value_at(std::span(point).first(order.size()));
      for (const int axis : order) {
        if (++at[axis] == field_.points[axis]->size()) at[axis] = 0;
        point[axis] = field_.points[axis]->coordinate(at[axis]);
        if (at[axis] > 0) break;
      }
    }
  });
}

Grid::Faces Grid::plan_faces(int axis) const {
  const AxisLevels& along = seat_.scheme.axes()[axis];
  const Index parts = seat_.parts[axis];
  const Index step = along.reach(level()[axis]);
  Faces faces;
  if (field_.size == 0) return faces;
  const StridedBox shape = field_.slice(axis, 0);
  faces.values.resize(2 * shape.size());
  for (Index part = 0; part < parts; ++part) {
    const Range own = along.part(parts, part);
    const std::array beside{round_up(own.begin, step) - step, round_up(own.end, step)};
    for (int side = 0; side < 2 && beside[0] + step < beside[1]; ++side) {
      const Index index = along.wrapped(beside[side]);
      if (index < 0 || index >= along.whole().end) continue;
      const Index owner = along.owner(parts, index);
      if (owner == seat_.at[axis])
        faces.exchange.add_outgoing(seat_.rank_along(axis, part),
                                    field_.slice(axis, field_.points[axis]->position(index)));
      if (part == seat_.at[axis])
        faces.exchange.add_incoming(seat_.rank_along(axis, owner),
                                    shape.packed_at(&faces.values[side * shape.size()]));
    }
  }
  return faces;
}

Lines Grid::lines(int axis) {
  if (axis < 0 || axis >= std::ssize(faces_))
    throw InputError(
        fmt::format("there is no axis {}: the grids have {}, counted from 0", axis, faces_.size()));
  std::optional<Faces>& known = faces_[axis];
  Faces& faces = known ? *known : known.emplace(plan_faces(axis));
  guard_.exchange(ranks(), axis, [&] { faces.exchange.run(channel_); });
  const AxisPoints& points = *field_.points[axis];
  const Index slice = std::ssize(faces.values) / 2;
  const Range own = own_positions(axis);
  return {field_.values,
          slice == 0 || own.empty() ? 0 : slice / field_.strides[axis],
          points.size(),
          field_.strides[axis],
          own,
          faces.values.data(),
          faces.values.data() + slice};
}

}  // namespace roofbeam::combi
