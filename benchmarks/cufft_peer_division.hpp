#pragma once

#include "common/gpu/types.hpp"

namespace roofbeam {

/// Queues the division of a cube's half spectrum by the sums of its axes' eigenvalues. The mean becomes zero.
void divide_modes(gpu::Two<double>* modes, const double* eigenvalues, int side);

}  // namespace roofbeam
