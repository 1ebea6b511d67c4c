#pragma once

#include "miniapps/mg/cpu/kernels/kernels.hpp"

namespace roofbeam::mg::cpu {

/// Runs these kernels on the rank's threads. The CPU must be able to reach `memory` during an operation.
Backend backend(const KernelSets& kernels, const MemorySpace& memory = host_memory());

}  // namespace roofbeam::mg::cpu
