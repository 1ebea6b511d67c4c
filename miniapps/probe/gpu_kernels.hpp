#pragma once

// Each queues one launch of so many blocks.

#include "common/base/index.hpp"
#include "common/gpu/types.hpp"

namespace roofbeam::probe {

/// Returns the flops. `result` is never written.
Index queue_arithmetic(Index blocks, int steps, double* result);
/// Goes through the pairs so many times.
void queue_copy(Index blocks, const gpu::Two<double>* from, gpu::Two<double>* to, Index pairs, int passes);

}  // namespace roofbeam::probe
