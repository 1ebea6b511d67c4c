#include "miniapps/combi/grid.hpp"

#include <fmt/format.h>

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
  const AxisPoints& innermost = *field_.points[field_.order->front()];
  const Index rows = field_.size == 0 ? 0 : field_.size / innermost.size();
  const auto fill_row = [&](Index row) {
    std::array<double, most_dimensions> point{};
    for (std::size_t axis = 0; axis < field_.points.size(); ++axis)
      point[axis] = field_.points[axis]->coordinate(row * innermost.size() / field_.strides[axis] %
                                                    field_.points[axis]->size());
    for (Index i = 0; i < innermost.size(); ++i) {
      point[field_.order->front()] = innermost.coordinate(i);
      field_.values[row * innermost.size() + i] = value_at(std::span(point).first(field_.points.size()));
    }
  };
  std::exception_ptr error;
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    if (const std::exception_ptr thrown = error_of([&] { fill_row(row); })) {
#pragma omp critical(roofbeam_grid_fill)
      error = thrown;
    }
  }
  if (error) std::rethrow_exception(error);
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
  const Faces& faces = known ? *known : known.emplace(plan_faces(axis));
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
