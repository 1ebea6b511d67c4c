#pragma once

#include "common/base/json.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {

/// For the record.
Json describe_result(const Progress& progress, const Goal& goal, const std::array<double, 2>& range_of_u,
                     double rhs_mean);

}  // namespace roofbeam::mg
