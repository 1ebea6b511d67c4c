#pragma once

// One rank's part of a group's grids and of its sparse grid, with the transforms between them.

#include <deque>

#include "miniapps/combi/grid.hpp"

namespace roofbeam::combi {

/// What a rank works with, under all its plans.
struct Workbench {
  Profiler& profiler;
  std::unique_ptr<Operations> operations;
  std::unique_ptr<Operations> on_host;  ///< For what a task exchanges.
  TaskGuard guard;
};

/// A rank's values of some grids, by their members. Each pointer keeps its array, which others may share.
using GridValues = std::map<int, std::shared_ptr<double>>;

/// Gives so many zeroed values in the back end's memory, which must outlive their user.
using Allocator = std::function<std::span<double>(Index)>;

class GridSet {
 public:
  /// `ranks` are those of the decomposition. It takes from `values` those of its grids that are there, which
  /// must be of the same part. Without an allocator for the sparse grid, it only holds the grids.
  GridSet(const Plan& plan, const Group& group, const Communicator& ranks, Workbench& bench,
          GridValues& values, const Allocator& for_sparse_grid);

  const Seat& seat() const { return seat_; }
  bool is_on_host() const { return &bench_.operations->memory() == &host_memory(); }
  /// These three lie in the back end's memory. The subspaces are in the order of the plan's `summed`.
  std::span<const FieldPart> fields() const { return fields_; }
  std::span<const FieldPart> subspaces() const { return subspaces_; }
  /// From `hierarchize` until the grids next exchange anything, for which it serves as room.
  std::span<double> sparse_grid() const { return sparse_grid_; }

  /// Shows each grid in turn, with its values on the host.
  void for_each_grid(const std::function<void(Grid&)>& visit);
  /// Where the back end's memory is not the host's, these have their values only within `for_each_grid`.
  std::deque<Grid>& grids() { return grids_; }
  /// The set is of no further use.
  GridValues release() { return std::move(values_); }

  void refresh_grid_ghosts() { grid_ghosts_.run(channel_); }
  /// Of the exchanged subspaces.
  void refresh_sparse_ghosts() { sparse_ghosts_.run(sparse_channel_); }
  /// As those of `Sweeps`. The values are checked if the task is guarded.
  std::optional<int> hierarchize(std::span<const int> coefficients);
  void dehierarchize(const std::vector<bool>& wanted);

 private:
  void allocate_missing();

  Workbench& bench_;
  Seat seat_;
  Channel channel_;  ///< For the grids.
  Channel sparse_channel_;
  Channel task_channel_;
  FieldShapes shapes_;
  GridValues values_;
  std::vector<FieldPart> fields_;
  Array shown_;  ///< The grid that a task sees, unless the back end's memory is the host's.
  std::deque<Grid> grids_;
  std::vector<FieldPart> subspaces_;
  std::span<double> sparse_grid_;
  GhostExchange grid_ghosts_;
  GhostExchange sparse_ghosts_;
  std::unique_ptr<Sweeps> sweeps_;
};

}  // namespace roofbeam::combi
