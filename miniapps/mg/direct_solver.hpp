#pragma once

#include <vector>

#include "miniapps/mg/level.hpp"

namespace roofbeam::mg {

/// Solves on the coarsest level, which one rank holds, by the inverse of its matrix.
class DirectSolver {
 public:
  DirectSolver() = default;
  /// If the problem is singular, the solver ignores the mean of f, and u has none. Overwrites the level's u.
  DirectSolver(Level& level, bool singular);

  void solve(const Level& level, Profiler& profiler);

 private:
  std::vector<Index> places_;  ///< Of the cells, in a field.
  std::vector<double> inverse_;
  std::vector<double> solution_;
};

}  // namespace roofbeam::mg
