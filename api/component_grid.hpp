#pragma once

#include "miniapps/combi/grid.hpp"
#include "roofbeam/combination.hpp"

namespace roofbeam {

/// One of the solver's grids as the caller's task sees it, which is without ghosts.
class ComponentGridView : public ComponentGrid {
 public:
  /// For each axis, the slice before and the slice after. One serves all grids in turn.
  using Room = std::array<std::array<std::vector<double>, 2>, combi::most_dimensions>;

  ComponentGridView(combi::Grid& grid, MPI_Comm group, Room& room);

  std::span<const int> level() const override { return grid_.level(); }
  std::span<const Range> own_points() const override { return std::span(own_points_).first(level().size()); }
  std::span<const Index> strides() const override { return grid_.field().strides; }
  double* values() const override { return grid_.own_values().first; }
  MPI_Comm group() const override { return group_; }

  void fill(const std::function<double(std::span<const double>)>& value_at) override { grid_.fill(value_at); }
  Neighbours neighbours(int axis) override;

 private:
  void copy_in_c_order(double* slice, int across, std::vector<double>& to) const;

  combi::Grid& grid_;
  MPI_Comm group_;
  Room& room_;
  std::array<Range, combi::most_dimensions> own_points_{};
};

}  // namespace roofbeam
