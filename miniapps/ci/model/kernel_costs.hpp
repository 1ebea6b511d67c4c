#pragma once

// What the blocked kernels do besides their flops and traffic. It differs from shell to shell, with the
// lengths of their loops and with what stays in a core's cache. Each term must have some work.

#include "miniapps/ci/plan/plan.hpp"

namespace roofbeam::ci {

/// Over the whole matrix.
struct KernelCost {
  double issued_operations = 0;  ///< With the idle lanes of their vectors.
  double steps = 0;
};

/// Of the force within one side. `fragment_bytes` are those of the input and the output that a rank works on.
KernelCost like_cost(const Plan& plan, int side, Index fragment_bytes);
/// Of the force between the sides, for each lane that it takes in or puts back.
double steps_for_a_moved_lane(const Plan& plan, Index fragment_bytes);

}  // namespace roofbeam::ci
