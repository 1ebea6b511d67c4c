#pragma once

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/kernels/kernels.hpp"

namespace roofbeam::fmm::cpu {

/// Operations by OpenMP's threads and these kernels. `memory` must be open to the host while they run.
Backend backend(const Kernels& kernels, const MemorySpace& memory = host_memory());

}  // namespace roofbeam::fmm::cpu
