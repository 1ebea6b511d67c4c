#pragma once

#include <vector>

#include "common/base/json.hpp"
#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// Fits each mini-app's regions, and validates the models on runs that they have not seen.
/// The result is the content of `fit.json`; docs/formats.md describes it.
Json fit_study(const Machine& machine, const std::vector<Run>& runs);

}  // namespace roofbeam::models
