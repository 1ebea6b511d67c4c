#pragma once

// One rank's part of a group's grids and of its sparse grid, with the transforms between them.

#include <deque>

#include "miniapps/combi/grid.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

/// A rank's values of some grids, by their members.
using GridValues = std::map<int, Array>;

class GridSet {
 public:
  /// `ranks` are those of the decomposition. Without `has_sparse_grid`, it only holds the grids.
  GridSet(const Plan& plan, const Group& group, const Communicator& ranks, Profiler& profiler,
          const Kernels& kernels, TaskGuard& guard, GridValues& values, bool has_sparse_grid);

  const Seat& seat() const { return seat_; }
  std::deque<Grid>& grids() { return grids_; }
  /// In the order of the plan's `summed`.
  const std::vector<Field>& subspaces() const { return subspaces_; }
  /// From `hierarchize` until the grids next exchange anything, for which it serves as room.
  std::span<double> sparse_grid() const { return sparse_grid_.span(); }

  void refresh_grid_ghosts() { grid_ghosts_.run(channel_); }
  /// Of the exchanged subspaces.
  void refresh_sparse_ghosts() { sparse_ghosts_.run(sparse_channel_); }
  /// Sets the sparse grid to the sum of the grids' surpluses, each times its member's coefficient. The ghosts
  /// must be fresh, and get their surpluses too. The grids are then of use only to `dehierarchize`.
  void hierarchize(const std::vector<int>& coefficients);
  /// For the grids whose members `wanted` accepts.
  void dehierarchize(const std::function<bool(int)>& wanted);

 private:
  using Waves = std::vector<std::vector<std::vector<Visit>>>;

  struct Transform {
    const Grid* grid;
    std::vector<Layer> layers;
    std::vector<Surpluses> subspaces;
    const Waves* waves;
    Index summed_values = 0;

    Sweep sweep(double coefficient) const { return {grid->field().values, layers, subspaces, coefficient}; }
  };

  Transform plan_transform(const Grid& grid, std::vector<Surpluses>& by_member);

  Seat seat_;
  Channel channel_;  ///< For the grids.
  Channel sparse_channel_;
  Kernels kernels_;
  FieldShapes shapes_;
  std::deque<Grid> grids_;
  std::vector<Field> subspaces_;
  Array sparse_grid_;
  std::vector<std::span<double>> without_grid_;  ///< Exchanged subspaces that none of these grids holds.
  GhostExchange grid_ghosts_;
  GhostExchange sparse_ghosts_;
  std::map<const AxisPoints*, Waves> visits_;
  std::vector<Transform> transforms_;
};

}  // namespace roofbeam::combi
