#pragma once

// How the transform of a length is factored.

#include <vector>

#include "common/poisson/problem.hpp"

namespace roofbeam::fft {

/// Larger primes have no butterfly in registers, and go through a convolution.
inline constexpr int largest_butterfly = 13;

/// The passes of the project's kernels for this length, in rising order.
std::vector<int> radices_of(Index cells);
/// The same for an even length, with the least even radix moved to the front.
std::vector<int> radices_with_even_first(Index cells);
/// Of the cyclic convolution that gives a larger prime's transform: one less than the prime if butterflies
/// can do that, and otherwise padded to more than twice as much.
Index convolution_length(Index prime);

/// The mode whose eigenvalue goes with coefficient k of a real line.
Index mode_of_frequency(const poisson::Axis& axis, Index k);

}  // namespace roofbeam::fft
