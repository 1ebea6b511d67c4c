#pragma once

#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// The time of a run's regions by the papers' models as printed, with a rank for their node. Regions that
/// a paper does not model are missing. docs/models.md says which equations go to which.
std::map<std::string, double> printed_seconds(const Json& record, const Run& run, const Machine& machine);

}  // namespace roofbeam::models
