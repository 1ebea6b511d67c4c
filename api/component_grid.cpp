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
void ComponentGridView::copy_in_c_order(const double* slice, int across, std::vector<double>& to) const {
  to.clear();
  if (std::ranges::any_of(own_points(), &Range::empty)) return;
  const Index length = grid_.field().points[across]->size();
  const auto append = [&](const auto& itself, int axis, const double* from) -> void {
    if (axis == across) ++axis;
    if (axis == std::ssize(level())) {
      to.push_back(*from);
      return;
    }
    const Index stride = strides()[axis] / (grid_.field().is_outside(axis, across) ? length : 1);
    const Range own = grid_.own_positions(axis);
    for (Index i = own.begin; i < own.end; ++i) itself(itself, axis + 1, from + i * stride);
  };
  append(append, 0, slice);
}

}  // namespace roofbeam
