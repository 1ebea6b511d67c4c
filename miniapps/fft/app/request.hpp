#pragma once

#include "common/poisson/field_options.hpp"
#include "miniapps/fft/options.hpp"

namespace roofbeam::fft {

/// What the program's options ask for.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::periodic};
  SolverOptions solver{.wisdom = {.is_cache = true}};

  std::vector<Option> options() { return joined({field.options(), solver.options()}); }
};

}  // namespace roofbeam::fft
