#pragma once

// The work of a whole solve with a built-in task, and of the looks at its result.

#include "common/base/whole_run.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

/// What a task and its schedule ask for.
struct Stepping {
  Index steps = 1;
  Index steps_between_combinations = 1;  ///< Zero for one combination, at the end.
  /// The steps of the model, which are loops begun, that take as long as a point's first value.
  double first_value_cost = 0;
  /// Of each point, in the sweep along each axis that makes a time step. Without any, a step does nothing.
  Work point_work;
  /// How many lines a sweep takes side by side. Where there are too few, only their ends are stepped singly.
  Range lines_at_once{1, 2};
  Index evaluated_points = 0;

  Index combinations() const {
    return steps_between_combinations == 0 ? 1 : ceil_div(steps, steps_between_combinations);
  }
};

/// `plan` is that of the timed combination.
std::vector<models::OutsideModel> model_stepping(const Plan& plan, Recovery recovery,
                                                 const Stepping& stepping);

/// On the largest rank: the slices on either side of each grid along each split axis, which a sweep keeps.
Index face_bytes(const Plan& plan, const Stepping& stepping);

}  // namespace roofbeam::combi
