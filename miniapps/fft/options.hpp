#pragma once

#include "common/base/option.hpp"
#include "miniapps/fft/plan/plan.hpp"
#include "miniapps/fft/wisdom.hpp"

namespace roofbeam::fft {

/// The solver's options, for the program and the libraries alike.
struct SolverOptions {
  Choices choices;
  WisdomFile wisdom;

  std::vector<Option> options();
  /// Each option's effective value.
  Json parameters(const Plan& plan) const;
};

}  // namespace roofbeam::fft
