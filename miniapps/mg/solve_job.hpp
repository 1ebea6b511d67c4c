#pragma once

#include "common/app/mini_app.hpp"
#include "common/poisson/field_options.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/plan.hpp"

namespace roofbeam::mg {

/// What the user asked for, beyond the plan.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::dirichlet};
  std::string coefficient;
  NpyHeader coefficient_header;
  Goal goal;
  /// Otherwise a residual that only rounding keeps above the tolerance is accepted.
  bool tolerance_is_the_users = false;
};

/// Reads the user's fields. `request` must outlive the job. Collective.
std::unique_ptr<Job> make_solve_job(const Request& request, const Plan& plan, const Context& context);

}  // namespace roofbeam::mg
