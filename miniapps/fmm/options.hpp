#pragma once

#include "common/base/option.hpp"
#include "miniapps/fmm/direct_check.hpp"

namespace roofbeam::fmm {

/// The solver's options, for the program and for the libraries.
struct SolverOptions {
  Choices choices;

  std::vector<Option> options();
  /// What the user can do about errors that miss the tolerance.
  std::string_view remedy(const DirectCheck::Errors& errors) const;
  /// Each option's effective value, and the number of sources on all ranks.
  static Json parameters(const Plan& plan, Index sources);
};

/// Of a cube, given once or for each axis. Throws InputError.
double parse_side(const std::string& text);

}  // namespace roofbeam::fmm
