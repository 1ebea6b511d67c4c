#pragma once

// Each rank holds its box of a field in C order. Functions that take a communicator are collective.

#include <optional>
#include <span>

#include "common/parallel/communicator.hpp"
#include "common/poisson/field_options.hpp"

namespace roofbeam::poisson {

/// Reads the user's f, and returns the mean that a solver must take off it: zero unless the problem is
/// singular. Throws InputError if that mean is large between Neumann walls, unless the user allows it.
double read_right_hand_side(const Communicator& world, const FieldOptions& options, const Box& box,
                            std::span<double> f);

bool needs_zero_mean(const Problem& problem);
/// The mean of |f|, unless the mean of f is small beside it. Cells that are not given count as zero.
std::optional<double> magnitude_beside_large_mean(const Communicator& world, const Problem& problem,
                                                  std::span<const double> f, double mean);
/// Throws InputError if f has a large mean between Neumann walls, where the problem has no solution.
void require_small_mean(const Communicator& world, const Problem& problem, std::span<const double> f,
                        double mean, std::string_view name);

/// Throws InputError, on this rank alone, naming the field and its first value that is not.
void require_finite(std::string_view name, const Box& box, std::span<const double> field);

/// The least and the greatest value.
std::array<double, 2> range_of(const Communicator& world, std::span<const double> field);

/// For the record: the range of u, and the mean that was taken off f.
Json describe_solution(const Communicator& world, std::span<const double> u, double rhs_mean);

}  // namespace roofbeam::poisson
