#pragma once

// Each rank holds its box of a field in C order. Functions that take a communicator are collective.

#include <span>

#include "common/parallel/communicator.hpp"
#include "common/poisson/field_options.hpp"

namespace roofbeam::poisson {

/// Reads the user's f, and returns the mean that a solver must take off it: zero unless the problem is
/// singular. Throws InputError if Neumann walls leave the problem without a solution.
double read_right_hand_side(const Communicator& world, const FieldOptions& options, const Box& box,
                            std::span<double> f);

/// The least and the greatest value.
std::array<double, 2> range_of(const Communicator& world, std::span<const double> field);

/// For the record: the range of u, and the mean that was taken off f.
Json describe_solution(const Communicator& world, std::span<const double> u, double rhs_mean);

}  // namespace roofbeam::poisson
