#pragma once

#include "common/poisson/field_options.hpp"
#include "miniapps/mg/options.hpp"

namespace roofbeam::mg {

/// What the program's options ask for.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::dirichlet};
  SolverOptions solver;
  std::string coefficient;
  NpyHeader coefficient_header;

  std::vector<Option> options();
  /// Opens the files. Throws InputError.
  void resolve();
};

}  // namespace roofbeam::mg
