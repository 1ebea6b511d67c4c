#pragma once

// For the few sources that call CUDA themselves.

#include <cuda_runtime_api.h>

#include "common/gpu/stream.hpp"

namespace roofbeam::gpu {

/// Throws std::runtime_error with CUDA's own words unless the call has succeeded.
void check(cudaError_t code, const char* call);

}  // namespace roofbeam::gpu
