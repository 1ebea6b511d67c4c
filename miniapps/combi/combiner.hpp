#pragma once

// The combination step under one plan. Making it, `combine` and `restore` are collective.

#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {

class Combiner {
 public:
  /// It takes from `values` those of grids that this rank had with the same part.
  Combiner(Plan plan, const Communicator& ranks, Profiler& profiler, const Kernels& kernels, TaskGuard& guard,
           GridValues& values);

  const Plan& plan() const { return plan_; }
  const Membership& membership() const { return membership_; }
  GridSet& own() { return own_; }

  /// Replaces each grid by the combined solution at its points.
  void combine(const std::vector<int>& coefficients);
  /// Gives every group the sparse grid of the one whose `solution` is not empty, and sets some grids from it.
  void restore(std::span<const double> solution, const std::function<bool(int)>& wanted);

 private:
  void reduce(GridSet& set);

  Plan plan_;
  Profiler& profiler_;
  Membership membership_;
  bool gathers_grids_;
  GridSet own_;
  /// For variant 1, on a leader.
  std::unique_ptr<GridSet> of_team_;
  Channel team_channel_;
  BlockExchange grid_gather_;
  std::unique_ptr<Reducer> reducer_;
};

}  // namespace roofbeam::combi
