#pragma once

// The combination step under one plan. Making it, `combine` and `restore` are collective.

#include "miniapps/combi/exchange/reductions.hpp"
#include "miniapps/combi/grid_set.hpp"

namespace roofbeam::combi {

class Combiner {
 public:
  /// It takes from `values` those of grids that this rank had with the same part.
  Combiner(Plan plan, const Communicator& ranks, Workbench& bench, GridValues& values);

  const Plan& plan() const { return plan_; }
  const Membership& membership() const { return membership_; }
  GridSet& own() { return own_; }

  /// Replaces each grid by the combined solution at its points. It returns what `Sweeps::hierarchize` found.
  std::optional<int> combine(const std::vector<int>& coefficients);
  /// Gives every group the sparse grid of the one whose `solution` is not empty, and sets some grids from it.
  void restore(std::span<const double> solution, const std::vector<bool>& wanted);

 private:
  Allocator sparse_grid_allocator();
  void reduce(GridSet& set);

  Plan plan_;
  Workbench& bench_;
  Membership membership_;
  bool gathers_grids_;
  std::vector<bool> all_members_;
  CounterpartSum sum_;
  Array private_sparse_grid_;
  GridSet own_;
  /// For variant 1, on a leader.
  std::unique_ptr<GridSet> of_team_;
  Channel team_channel_;
  BoxExchange grid_gather_;
  std::unique_ptr<Reducer> reducer_;
};

}  // namespace roofbeam::combi
