#include "api/component_grid.hpp"

namespace roofbeam {

ComponentGridView::ComponentGridView(combi::Grid& grid, MPI_Comm group, Room& room)
    : grid_(grid), group_(group), room_(room) {
  for (int axis = 0; axis < std::ssize(grid.level()); ++axis) own_points_[axis] = grid.own_points(axis);
}

ComponentGrid::Neighbours ComponentGridView::neighbours(int axis) {
  const combi::Lines lines = grid_.lines(axis);
  copy_in_c_order(lines.before, axis, room_[axis][0]);
  copy_in_c_order(lines.after, axis, room_[axis][1]);
  return {room_[axis][0], room_[axis][1]};
}

/// The solver's slices have ghosts, and the axes in the order of the grid's memory.
void ComponentGridView::copy_in_c_order(double* slice, int across, std::vector<double>& to) const {
  if (std::ranges::any_of(own_points(), &Range::empty)) {
    to.clear();
    return;
  }
  const combi::FieldPart& field = grid_.field();
  combi::StridedBox from{slice};
  for (int axis = to_int(level().size()) - 1; axis >= 0; --axis) {
    if (axis == across) continue;
    const Index stride =
        field.strides[axis] / (field.is_outside(axis, across) ? field.points[across]->size() : 1);
    const Range own = grid_.own_positions(axis);
    from.first += own.begin * stride;
    from.extents[from.dimensions] = own.size();
    from.strides[from.dimensions++] = stride;
  }
  to.resize(from.size());
  copy_box(from, from.packed_at(to.data()));
}

}  // namespace roofbeam
