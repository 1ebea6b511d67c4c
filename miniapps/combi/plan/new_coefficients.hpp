#pragma once

// The general coefficient problem: the downward-closed part of the index set with the greatest sum of 4^-|l|,
// whose coefficients are zero on every grid that is not available.

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

struct NewCoefficients {
  std::vector<int> coefficients;
  /// The problem is NP-hard, so the search has a limit. Within it, the best is certain.
  bool is_best = true;
};

/// `available` is by member, and holds at least one.
NewCoefficients find_new_coefficients(const Scheme& scheme, const std::vector<bool>& available);

}  // namespace roofbeam::combi
