#pragma once

// Passes over one rank's values, on its threads.

#include <array>
#include <optional>
#include <span>

#include "common/base/index.hpp"

namespace roofbeam {

/// The position of the first value that is infinite or not a number.
std::optional<Index> first_not_finite(std::span<const double> values);

/// It does not overflow, and rounds little more for many values than for a thousand.
long double sum_of_values(std::span<const double> values);

/// The least and the greatest of those that are numbers. Of none, the greatest double and the least.
std::array<double, 2> extremes_of_values(std::span<const double> values);

/// On the calling thread alone. Infinite if one is not a number.
double largest_magnitude_in_block(std::span<const double> values);

}  // namespace roofbeam
