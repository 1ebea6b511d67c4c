#pragma once

// The accuracy of the solvers of one Poisson problem, from their runs with `--problem bump`.

#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// Each solver with the options that decide its error, and its runs' sizes, errors and times.
Json describe_solvers(const std::vector<Run>& runs);

/// For `roofbeam choose`: the smallest grid, from the request's `size` on, on which each solver in its
/// `folder` reaches its `error`. Throws InputError.
Json size_solvers(const Json& request);

}  // namespace roofbeam::models
