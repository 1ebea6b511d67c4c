#pragma once

#include "miniapps/mg/grid_level.hpp"

namespace roofbeam::mg {

/// Solves on the coarsest level, which one rank holds, by the inverse of its matrix.
class DirectSolver {
 public:
  DirectSolver() = default;
  /// If the problem is singular, the solver ignores the mean of f, and u has none.
  DirectSolver(const RankContext& context, const GridLevel& level);

  void solve(const RankContext& context, const GridLevel& level) const;

 private:
  Array inverse_;
};

}  // namespace roofbeam::mg
