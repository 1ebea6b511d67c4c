#pragma once

#include "miniapps/ci/backend.hpp"
#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/cpu/kernels/vector_kernels.hpp"

namespace roofbeam::ci::cpu {

Backend backend(const Kernels& kernels, const VectorKernels& on_vectors);

}  // namespace roofbeam::ci::cpu
