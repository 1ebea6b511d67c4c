#pragma once

#include "common/poisson/field_options.hpp"
#include "miniapps/fft/plan.hpp"
#include "miniapps/fft/wisdom.hpp"

namespace roofbeam::fft {

/// What the options ask for.
struct Request {
  poisson::FieldOptions field{poisson::Boundary::periodic};
  Choices choices;
  WisdomFile wisdom;

  std::vector<Option> options();
  /// Each option's effective value.
  Json parameters(const Plan& plan) const;
};

}  // namespace roofbeam::fft
