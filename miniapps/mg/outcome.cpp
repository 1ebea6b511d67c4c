#include "miniapps/mg/outcome.hpp"

#include "common/base/or_null.hpp"

namespace roofbeam::mg {

Json describe_result(const Progress& progress, const Goal& goal, const std::array<double, 2>& range_of_u,
                     double rhs_mean) {
  return {{"cycles", progress.cycles()},
          {"residual", progress.residual()},
          {"error_bound", or_null(progress.error_bound)},
          {"convergence_factor", or_null(progress.factor())},
          {"predicted_cycles", or_null(progress.cycles_for(goal.tolerance))},
          {"min", range_of_u[0]},
          {"max", range_of_u[1]},
          {"rhs_mean", rhs_mean},
          {"residuals", progress.residuals}};
}

}  // namespace roofbeam::mg
