#pragma once

#include <span>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::fft {

/// Checks a solution without any FFT: for an eigenvector φ with eigenvalue λ, the sum of uφ must be that of
/// fφ / λ. Takes up to 216 of them, the lowest and highest among them, as plain sums of sines and cosines.
/// Returns the largest mismatch relative to the sums of |u| and |f| / λ, which bound the rounding.
/// Collective.
double sampled_mode_error(const Communicator& world, Profiler& profiler, const poisson::Problem& problem,
                          poisson::Operator op, const Box& box, std::span<const double> f,
                          std::span<const double> u);

/// What it takes, in the steps of a region's model. The rank's threads share them.
inline constexpr double sampled_mode_steps_for_a_cell = 1;

/// How many values its tables hold for a box of this shape.
Index sampled_mode_values(const Shape& shape);

}  // namespace roofbeam::fft
