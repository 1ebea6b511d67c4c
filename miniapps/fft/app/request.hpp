#pragma once

#include "common/poisson/field_options.hpp"
#include "miniapps/fft/app/axis_order.hpp"
#include "miniapps/fft/options.hpp"

namespace roofbeam::fft {

/// What the program's options ask for.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::periodic};
  SolverOptions solver{.wisdom = {.is_cache = true}};

  std::vector<Option> options() { return joined({field.options(), solver.options()}); }

  /// These two are for a field that has been resolved.
  AxisOrder axis_order() const { return {field.problem().shape(), solver.choices.grid}; }
  Plan plan(Index ranks, const Target& target) const {
    return axis_order().plan(field.problem(), solver.choices, ranks, target);
  }
};

}  // namespace roofbeam::fft
