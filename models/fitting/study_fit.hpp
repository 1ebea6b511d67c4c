#pragma once

#include <vector>

#include "common/base/json.hpp"
#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// Fits each mini-app's regions, and validates by predicting each problem size from the others alone.
/// The result is the content of `fit.json`; docs/formats.md describes it.
Json fit_study(const Machine& machine, const std::vector<Run>& runs);

}  // namespace roofbeam::models
