#pragma once

// Whether a solve has succeeded and, if not, why. The program and the libraries say it in the same words.

#include "common/record/forecast.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {

inline constexpr std::string_view overflow_message = "the solution overflows; scale f, k or the box";

/// For the record.
Json describe_result(const Progress& progress, const Goal& goal, const std::array<double, 2>& range_of_u,
                     double rhs_mean);

}  // namespace roofbeam::mg
