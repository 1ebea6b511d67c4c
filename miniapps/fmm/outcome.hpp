#pragma once

// What a record says of a solver's results.

#include "common/base/or_null.hpp"
#include "common/base/verification.hpp"
#include "miniapps/fmm/solver.hpp"

namespace roofbeam::fmm {

/// `errors` are those at the sample of the solver's last check.
Verification verification_of(const Solver& solver, const DirectCheck::Errors& errors);
Json describe_errors(const Solver& solver, const DirectCheck::Errors& errors);
/// Its size, and the work and the halos of the last evaluation. Collective.
Json describe_tree(const Summation& summation, const Communicator& world);

}  // namespace roofbeam::fmm
