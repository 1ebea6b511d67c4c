#pragma once

#include <initializer_list>

#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg {

/// What each step of one pass over memory counts for a cell that it relaxes, restricts to, or else covers. A
/// field that the pass has in cache costs nothing.
class StepWork {
 public:
  /// Where a pass has sweeps, they account for u, f and the conductances.
  StepWork(const LevelPlan& level, bool variable, std::span<const Step> steps);

  /// Is called for the steps in their order.
  Work of_next(const Step& step);
  int half_sweeps() const { return half_sweeps_; }

 private:
  struct Formulas;

  const LevelPlan& level_;
  bool variable_;
  std::array<const GridField*, 2> cached_{};
  int half_sweeps_ = 0;
  int half_sweeps_made_ = 0;
  bool reads_u_ = true;
};

}  // namespace roofbeam::mg
