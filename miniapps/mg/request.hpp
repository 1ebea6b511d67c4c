#pragma once

#include "common/poisson/field_options.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/plan.hpp"

namespace roofbeam::mg {

/// What the options ask for.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::dirichlet};
  Choices choices;
  std::string coefficient;
  NpyHeader coefficient_header;
  Goal goal;
  /// Otherwise a residual that only rounding keeps above the tolerance is accepted.
  bool tolerance_is_the_users = false;

  std::vector<Option> options();
  /// Opens the files. Throws InputError.
  void resolve();
  /// Each option's effective value.
  Json parameters(const Plan& plan) const;
};

}  // namespace roofbeam::mg
