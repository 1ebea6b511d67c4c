#pragma once

#include "common/base/option.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// The solver's options, for the program and the libraries.
struct SolverOptions {
  Choices choices;
  std::optional<double> tolerance;
  Index most_cycles = Goal().most_cycles;
  std::vector<Index> grid;  ///< As given. Whoever knows the user's axes puts it into the choices.

  /// `axes` is how many numbers the grid needs.
  std::vector<Option> options(std::size_t axes = 3);
  Goal goal() const;
  /// Each option's effective value.
  Json parameters(const Plan& plan) const;
};

}  // namespace roofbeam::mg
